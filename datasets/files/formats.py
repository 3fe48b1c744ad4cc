"""Tell a file's format by its first bytes, since the extension is often wrong or absent."""

import codecs
import re
from enum import Enum

HEAD_BYTES = 1 << 16

# A line of a libsvm file is a target value and index:value pairs: "4 1:3 2:4 # a comment". Times such as 12:30 and
# 1:01.25 look like pairs too, so the form of the lines is not enough. \Z allows for a line that HEAD_BYTES cuts off.
_LIBSVM = rb"""(?x)
    (?: \s*+ \# .*+ )*+ \s*+                                    # any comments,
    (?= (?:                                                     # then five lines, or all that there are, each of
        [ \t]*+ [-+.\deE]++                                     #   a target value,
        (?: [ \t]++ (?:qid|\d++) (?: :[-+.\deE]*+ | \Z) )*+     #   pairs
        [ \t]*+ (?: \# .*+ )? (?: [\r\n]++ | \Z )               #   and perhaps a comment;
        | \Z
    ){5} )
    (?:                                                         # and one sign that these are not times:
        (?: [^\#] | \# .*+ )*? [ \t]                            #   outside the comments,
        (?! \d{1,3} : [0-5]\d (?:[.:]\d*)? (?!\S) ) \d+ : \S*+ \s   # a pair that is no time;
        | .*? : \S*+ \Z (?<! :\d\d )                            #   a single line that does not end as a time does;
        | (?: \s*+ \S++ \s++ 0:\S++ \s++ 1:.*+ ){3}             #   three lines that start with the indices 0 and 1,
        | (?: \s*+ \S++ \s++ 1:\S++ \s++ 2:.*+ ){3}             #   or with 1 and 2
    )"""

# Any comments, then a line of numbers between commas or spaces.
_ROW_OF_NUMBERS = rb"(?:\s*+#.*+)*+\s*+[-+.\d][-+.\deE, \t]*+(?:[\r\n]|\Z)"


class FileFormat(Enum):
    """The formats that are read, each with the pattern that its files start with. Text is whatever remains."""

    MATRIX_MARKET = rb"(?i)\s*%%MatrixMarket"
    # A title, a line of four or five counts, and a line with the matrix type, such as RUA, and its size.
    HARWELL_BOEING = rb"(?i).*\n(?: *\d+){4,5} *\r?\n[rcpi][suhzr][ae] +\d+ +\d+"
    MATLAB = rb"MATLAB 5\.0 MAT-file"
    NPY = rb"\x93NUMPY"
    LIBSVM = _LIBSVM
    ZIP = rb"PK\x03\x04"
    XLS = rb"\xd0\xcf\x11\xe0"
    # A CSV header could start with PAR1 too, so a page header must follow, or the closing PAR1.
    PARQUET = rb"PAR1(?:\x15|(?s:.*)PAR1\Z)"
    # Any comments, then the relation's name.
    ARFF = rb"(?i)(?:\s*+%.*+)*+\s*+@relation\s"
    # Versions from 117 have a tag. Older ones start with their version (102 to 115), the byte order and the file type.
    STATA = rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00"
    TEXT = rb""


MATRIX_FORMATS = (
    FileFormat.MATRIX_MARKET,
    FileFormat.HARWELL_BOEING,
    FileFormat.MATLAB,
    FileFormat.NPY,
    FileFormat.LIBSVM,
)
_SAVE = "Save the data as CSV or Parquet"
# The signatures of formats that are not read, and what to tell the user.
_UNSUPPORTED = {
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


def format_of(data: bytes) -> FileFormat:
    head = data[:HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    return next(file_format for file_format in FileFormat if re.match(file_format.value, head))


def starts_with_numbers(data: bytes) -> bool:
    return bool(re.match(_ROW_OF_NUMBERS, data.removeprefix(codecs.BOM_UTF8)))


def require_supported(data: bytes, name: str) -> None:
    """Refuse a format that is known but not read, with its name and a way to convert it."""
    data = data.removeprefix(codecs.BOM_UTF8)
    for signature, description in _UNSUPPORTED.items():
        if re.match(signature, data):
            raise ValueError(f"{name} is {description}.")
