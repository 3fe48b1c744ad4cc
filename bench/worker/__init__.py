"""The process in which solvers run, so that no fault of theirs can reach the run. `crew.py` is the other end."""
