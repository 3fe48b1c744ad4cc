"""Charts: each function takes finished tables and returns a `Drawing`."""
