"""A run's folder, and the writing of its record."""
