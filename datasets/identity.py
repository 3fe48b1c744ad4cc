"""Whether data is at hand, and whether it is still the same. Imports neither NumPy nor pandas."""

import hashlib
from pathlib import Path
from typing import Any

from . import catalogue, public


def missing(source: object) -> str | None:
    """One line on how to get a named dataset whose files are absent; None where nothing is."""
    try:
        for name in catalogue.DATASETS[str(source)].files if catalogue.is_named(source) else ():
            public.locate(name)
    except FileNotFoundError as error:
        return str(error)
    return None


def fingerprint(source: object, **settings: Any) -> str:
    """A digest that changes whenever the settings or the content of `source` do."""
    digest = hashlib.sha256(repr(sorted(catalogue.complete(source, settings).items())).encode())
    if catalogue.is_named(source):
        digest.update(str(source).encode())
    elif isinstance(source, str | Path):
        with Path(source).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    else:
        from .loading import load
        from .matrices import buffers

        for buffer in buffers(load(source, **settings)):
            digest.update(buffer)
    return digest.hexdigest()
