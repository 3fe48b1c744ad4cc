"""A digest of a problem's data and settings, which tells whether two runs had the same problem."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import registry
from .files.collection import right_hand_side_beside
from .files.unpacking import is_matrix_file
from .loading import load
from .problem import Problem
from .settings import is_array
from .user_generator import is_generator

# These count only away from their defaults, so that a problem keeps the fingerprint that older records have for it.
_NEWER_SETTINGS = ("rcond", "header_rows", "hash_rows", "weights", "ridge", "batch", "singular")
_NEWER_FIELDS = ("ridge", "intercept")
# The fields of `Problem` that only describe it. Every other field counts, and so will a new one.
_DESCRIPTIVE_FIELDS = {"name", "columns", "cond", "certified", "notes", "transform", "is_rounded", "has_ones"}


def fingerprint_of(source: object, /, **settings: Any) -> str:
    """A digest that changes whenever the settings or the content of `source` do.

    Only data in memory and a user's generator are loaded.
    """
    if is_generator(source):
        return fingerprint_of(load(source, **settings))
    defaults = registry.defaults_for(source, settings)
    complete = registry.complete_settings(source, settings)
    rhs = complete.pop("rhs", None)  # its content counts, not its path
    has_weights_in_memory = is_array(complete.get("weights"))
    if has_weights_in_memory:
        del complete["weights"]
    counted = [(key, value) for key, value in complete.items() if value != defaults[key] or not _is_newer(key, source)]
    digest = hashlib.sha256(repr(sorted(counted)).encode())
    if registry.is_named(source) and not has_weights_in_memory:
        digest.update(str(source).encode())
    elif isinstance(source, str | os.PathLike) and not has_weights_in_memory:
        for path in _files_of(source, rhs, complete["weights"]):
            with registry.existing_file(path).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    else:
        for buffer in _buffers(load(source, **settings)):
            digest.update(buffer)
    return digest.hexdigest()


def _is_newer(key: str, source: object) -> bool:
    if key == "dtype":
        return not (registry.is_named(source) and source == "synthetic")
    if key == "intercept":
        return registry.is_named(source) and key not in registry.DATASETS[str(source)].settings
    return key in _NEWER_SETTINGS


def _files_of(source: str | os.PathLike[str], rhs: Any, weights: Any) -> list[Any]:
    if rhs is None and not is_matrix_file(source):
        return [source]
    weights_file = weights if weights is not None and Path(str(weights)).is_file() else None
    return list(filter(None, [source, rhs or right_hand_side_beside(registry.existing_file(source)), weights_file]))


def _buffers(problem: Problem) -> Iterator[bytes | memoryview]:
    """The content of a problem as bytes: its scalars, and then its arrays with their shapes, types and layouts."""
    arrays = []
    for name in (field.name for field in fields(problem) if field.name not in _DESCRIPTIVE_FIELDS):
        value = getattr(problem, name)
        if getattr(value, "ndim", 0):
            arrays.append(value)
        elif name in _NEWER_FIELDS:
            if value:
                yield f"{name}={value!r}".encode()
        elif value is not None:
            yield repr(value).encode()
    for array in arrays:
        yield repr((array.shape, array.dtype, getattr(array, "strides", None))).encode()
        parts = (array.data, array.indices, array.indptr) if hasattr(array, "indptr") else (array,)
        for part in parts:
            yield part.ravel(order="K").data
