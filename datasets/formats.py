"""Tell a file's format by its first bytes, since the extension is often wrong or absent."""

import codecs
import re
from enum import Enum

HEAD_BYTES = 1 << 16


class Format(Enum):
    """The formats that are read, each with the pattern that its files start with. Text is whatever remains."""

    MATRIX_MARKET = rb"(?i)\s*%%MatrixMarket"
    HARWELL_BOEING = rb"(?i).*\n(?: *\d+){4,5} *\r?\n[rcpi][suhzr][ae] +\d+ +\d+"
    MATLAB = rb"MATLAB 5\.0 MAT-file"
    NPY = rb"\x93NUMPY"
    # A label and index:value pairs in each of the first lines. Times such as 12:30 and 1:01.25 look the same, so some
    # pair must be none, or three lines must start with the same two indices in a row.
    LIBSVM = (
        rb"(?:\s*+#.*+)*+\s*+"
        rb"(?=(?:[ \t]*+[-+.\deE]++(?:[ \t]++(?:qid|\d++)(?::[-+.\deE]*+|\Z))*+[ \t]*+(?:#.*+)?(?:[\r\n]++|\Z)|\Z){5})"
        rb"(?:(?:[^#]|#.*+)*?[ \t](?!\d{1,3}:[0-5]\d(?:[.:]\d*)?(?!\S))\d+:\S*+\s|.*?:\S*+\Z(?<!:\d\d)"
        rb"|(?:\s*+\S++\s++0:\S++\s++1:.*+){3}|(?:\s*+\S++\s++1:\S++\s++2:.*+){3})"
    )
    ZIP = rb"PK\x03\x04"
    OLD_EXCEL = rb"\xd0\xcf\x11\xe0"
    PARQUET = rb"PAR1(?:\x15|(?s:.*)PAR1\Z)"
    ARFF = rb"(?i)(?:\s*+%.*+)*+\s*+@relation\s"
    STATA = rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00"
    TEXT = rb""


MATRIX_FORMATS = (Format.MATRIX_MARKET, Format.HARWELL_BOEING, Format.MATLAB, Format.NPY, Format.LIBSVM)
_SAVE = "Save the data as CSV or Parquet"
_REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code when opened. Save the data as CSV, Parquet or .npz",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull` in its repository",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Decompress it first, or use gzip, bzip2, xz or zip",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive. Extract the file to read",
    rb"\x1f\x9d": "packed with Unix compress. Decompress it first, with gzip -d",
    rb"%PDF-": "a PDF document. Save the table as CSV or Excel",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file. Save it again with save(..., '-v7')",
    rb"Octave-1-|# Created by Octave(?s:.*?\n# name:){2}": "in Octave's own format. Save it again with save -v7",
    rb"\x89HDF|CDF[\x01\x02\x05]": f"an HDF5 or NetCDF file. {_SAVE}",
    rb"\$FL[23]@\(#\)|(?s:.{40})ASCII SPSS PORT": f"an SPSS file. {_SAVE}",
    rb"\0{12}\xc2\xea\x81[\x60\x63]|HEADER RECORD\*{7}LIB": f"a SAS file. {_SAVE}",
    rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]": f"an R data file. {_SAVE}",
    rb"ARROW1\0|FEA1\0": f"an Arrow or Feather file. {_SAVE}",
    rb"ORC(?s:.{0,8})\0|Obj\x01": f"an ORC or Avro file. {_SAVE}",
    rb'\s*(\[\s*)?\{\s*"': f"JSON. {_SAVE}",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "a web page or XML. Save the table as CSV or Excel",
    rb"SQLite format|\0\x01\0\0Standard (Jet|ACE) DB|(?s:.{8})DUCK\S\0": "a database. Export the table as CSV",
}


def format_of(data: bytes) -> Format:
    head = data[:HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    return next(form for form in Format if re.match(form.value, head))


def require_readable(data: bytes, name: str) -> None:
    """Refuse a known format that is not read, by its name."""
    data = data.removeprefix(codecs.BOM_UTF8)
    for start, what in _REFUSED.items():
        if re.match(start, data):
            raise ValueError(f"{name} is {what}.")
