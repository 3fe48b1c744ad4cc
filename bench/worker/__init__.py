"""The processes in which solvers run, so that no fault of theirs can reach the run. `measure.crew` is the other end."""
