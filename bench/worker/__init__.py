"""The processes in which solvers run, so that no fault of theirs can reach the run. `remote` is the run's end."""
