"""A name, a recipe or a file in, `Problem` out. Importing this loads neither NumPy nor pandas."""

from .loading import load
from .problem import Problem

__all__ = ["Problem", "load"]
