"""A file's bytes, decompressed within the limits."""

import bz2
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from . import limits
from .wording import listed

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,  # twice as fast as the standard library's
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code when opened. Save the data as CSV, Parquet or .npz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Decompress it first, or use gzip, bzip2, xz or zip",
    rb"%PDF-": "a PDF document. Save the table as CSV or Excel",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file. Save the data as CSV, Parquet or .npz",
    rb'\s*(\[\s*)?\{\s*"': "JSON. Save the table as CSV or Parquet",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "a web page or XML. Save the table as CSV or Excel",
    rb"SQLite format": "a database. Export the table as CSV",
}
ZIP = b"PK\x03\x04"
DAMAGE: tuple[Any, ...] = (
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    OSError,
    RuntimeError,
)


def read_bytes(path: Path) -> bytes:
    """The content of a file, or of the one file in an archive. Workbooks and .npz, though zipped, stay whole."""
    limits.require_memory(limits.COPIES_OF_A_FILE * path.stat().st_size, f"Reading {path.name}")
    data = path.read_bytes()
    try:
        data = _unarchive(_decompress(data, path.name), path.name)
    except DAMAGE as error:
        raise ValueError(f"{path.name} cannot be unpacked: {error}. Is it cut short or damaged?") from error
    if not data:
        raise ValueError(f"{path.name} is empty.")
    for magic, what in _REFUSED.items():
        if re.match(magic, data):
            raise ValueError(f"{path.name} is {what}.")
    return data


def _decompress(data: bytes, name: str) -> bytes:
    opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, data)), None)
    if opener is None:
        return data
    packed, expanded = io.BytesIO(data), io.BytesIO()
    with opener(packed) as stream:
        while chunk := stream.read(1 << 24):
            expanded.write(chunk)
            limits.require_expansion(packed.tell(), expanded.tell(), name)
    return expanded.getvalue()


def _unarchive(data: bytes, name: str) -> bytes:
    if data.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.require_expansion(len(data), sum(member.file_size for member in archive.infolist()), name)
            members = [member.filename for member in archive.infolist() if not member.is_dir()]
            if any(member.endswith((".npy", "[Content_Types].xml", "manifest.xml")) for member in members):
                return data
            return archive.read(_only(members, name))
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:100]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tape:
            member = tape.getmember(_only([member.name for member in tape if member.isfile()], name))
        return data[member.offset_data : member.offset_data + member.size]
    return data


def _only(members: list[str], name: str) -> str:
    # macOS adds hidden files to every archive that it makes.
    members = [member for member in members if not PurePosixPath(member).name.startswith(".")]
    if len(members) != 1:
        raise ValueError(f"{name} holds {len(members)} files ({listed(members)}). Extract the one to read.")
    return members[0]
