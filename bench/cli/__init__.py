"""The `lsqbench` command."""
