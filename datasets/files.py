"""A file's bytes, decompressed within the limits."""

import bz2
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from . import limits
from .formats import HEAD_BYTES, Format, format_of, require_readable
from .wording import listed

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,  # twice as fast as the standard library's
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# The extension that a compressed file may have after its own.
PACKED = r"(?:\.(?:gz|bz2|xz|zip))?"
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
    require_readable(data, path.name)
    return data


def peek_format(path: Path) -> Format:
    """The format of a file, from as little of it as will do. One that cannot be opened is left to its reader."""
    # Reading from a pipe would use its start up.
    if path.is_file():
        with suppress(*DAMAGE), path.open("rb") as file:
            opener = _opener(file.peek())
            return format_of((opener(file) if opener else file).read(HEAD_BYTES))
    return Format.TEXT


def _opener(data: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for magic, opener in _OPENERS.items() if re.match(magic, data)), None)


def _decompress(data: bytes, name: str) -> bytes:
    if (opener := _opener(data)) is None:
        return data
    packed, expanded = io.BytesIO(data), io.BytesIO()
    with opener(packed) as stream:
        while chunk := stream.read(1 << 24):
            expanded.write(chunk)
            limits.require_expansion(packed.tell(), expanded.tell(), name)
    return expanded.getvalue()


def _unarchive(data: bytes, name: str) -> bytes:
    if format_of(data) is Format.ZIP:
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
