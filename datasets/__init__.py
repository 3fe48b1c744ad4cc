"""A name, a recipe or a file in, a `Problem` out."""
