"""Read a file's bytes or its format, whether it is plain, compressed or alone in an archive."""

import bz2
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from lsqbench.common.text import comma_separated

from .. import limits
from .formats import HEAD_BYTES, MATRIX_FORMATS, FileFormat, format_of, require_supported, starts_with_numbers

# The pattern of the extension that a compressed file may have after its own.
COMPRESSION_SUFFIX = r"(?:\.(?:gz|bz2|xz|zip))?"
# What the libraries raise for a damaged file. zipfile raises RuntimeError for an encrypted one.
UNPACKING_ERRORS: tuple[Any, ...] = (
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    OSError,
    RuntimeError,
)
# By the signature that a compressed file starts with.
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,  # twice as fast as the standard library's
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# The limits are checked after each chunk of this size.
_CHUNK_BYTES = 1 << 24
# A zip file with one of these members is a format of its own: .npz, .xlsx or .ods.
_MEMBERS_OF_ZIPPED_FORMATS = (".npy", "[Content_Types].xml", "manifest.xml")
_MATRIX_EXTENSION = re.compile(rf"(?i)\.(mtx|mm|npz|npy|mat|r[urs]a|libsvm|svm|svmlight){COMPRESSION_SUFFIX}$")


def read_bytes(path: Path) -> bytes:
    """The content of a file, or of the one file in an archive. Workbooks and .npz, though zipped, stay whole."""
    limits.require_fits_in_memory(limits.COPIES_OF_A_FILE * path.stat().st_size, f"Reading {path.name}")
    data = path.read_bytes()
    try:
        data = _extract(_decompress(data, path.name), path.name)
    except UNPACKING_ERRORS as error:
        raise ValueError(f"{path.name} cannot be unpacked: {error}. Is it cut short or damaged?") from error
    if not data:
        raise ValueError(f"{path.name} is empty.")
    require_supported(data, path.name)
    return data


def is_matrix_file(source: str | os.PathLike[str]) -> bool:
    """Whether a file holds a matrix, by its extension or else by its content: a libsvm file often has no extension."""
    if _MATRIX_EXTENSION.search(os.fspath(source)):
        return True
    return format_of(_peek(Path(source).expanduser())) in MATRIX_FORMATS


def is_text_of_numbers(source: str | os.PathLike[str]) -> bool:
    """Whether a file starts with numbers alone, so that it could be a matrix as well as a table without a header."""
    return starts_with_numbers(_peek(Path(source).expanduser()))


def _peek(path: Path) -> bytes:
    """The start of a file. One that cannot be opened has none, and so counts as a table, whose reader says why."""
    # Reading from a pipe would use its start up.
    if path.is_file():
        with suppress(*UNPACKING_ERRORS), path.open("rb") as file:
            decompressor = _decompressor_for(file.peek())
            stream = decompressor(file) if decompressor else file
            return stream.read(HEAD_BYTES)
    return b""


def _decompressor_for(data: bytes) -> Callable[[IO[bytes]], Any] | None:
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, data):
            return decompressor
    return None


def _decompress(data: bytes, name: str) -> bytes:
    decompressor = _decompressor_for(data)
    if decompressor is None:
        return data
    compressed = io.BytesIO(data)
    expanded = io.BytesIO()
    with decompressor(compressed) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            expanded.write(chunk)
            limits.require_safe_expansion(compressed.tell(), expanded.tell(), name)
    return expanded.getvalue()


def _extract(data: bytes, name: str) -> bytes:
    """The one file in a zip or tar archive. Any other data is returned as it is."""
    if format_of(data) is FileFormat.ZIP:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.require_safe_expansion(len(data), sum(member.file_size for member in archive.infolist()), name)
            members = [member.filename for member in archive.infolist() if not member.is_dir()]
            if any(member.endswith(_MEMBERS_OF_ZIPPED_FORMATS) for member in members):
                return data
            return archive.read(_only_member(members, name))
    if _is_tar(data):
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            member = tar.getmember(_only_member([member.name for member in tar if member.isfile()], name))
        return data[member.offset_data : member.offset_data + member.size]
    return data


def _is_tar(data: bytes) -> bool:
    # A tar header starts with a name padded to 100 bytes with NUL, which text lacks, and has its signature at byte 257.
    return data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:100]


def _only_member(members: list[str], name: str) -> str:
    # macOS adds hidden files to every archive that it makes.
    members = [member for member in members if not PurePosixPath(member).name.startswith(".")]
    if len(members) != 1:
        raise ValueError(f"{name} holds {len(members)} files ({comma_separated(members)}). Extract the one to read.")
    return members[0]
