"""The compiled arithmetic that the solvers share."""
