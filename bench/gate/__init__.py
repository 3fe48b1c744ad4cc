"""The parts of `compare` and of the pytest fixture."""
