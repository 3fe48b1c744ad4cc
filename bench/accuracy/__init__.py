"""What the reference and the judge measure with. Only `residuals` uses any code of the solvers."""
