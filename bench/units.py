"""Sizes and times as people write them."""

import math
import re

_BYTE_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def parse_bytes(text: str) -> int:
    """Read `4G`, `512 MB` or `1.5GiB`. The units are powers of 1,024, as in `ulimit` and Docker."""
    match = re.fullmatch(r"(\d+\.?\d*(?:e\d+)?)\s*([kmgt]?)(?:i?b)?", text.strip().lower())
    if match is None or not math.isfinite(float(match[1])):
        raise ValueError(f"'{text}' is not an amount of memory. Write it as in 4G or 512M.")
    return int(float(match[1]) * _BYTE_UNITS[match[2]])


def format_bytes(count: float) -> str:
    for unit, size in (("TiB", 2**40), ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count:.0f} bytes"


def format_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}" if seconds < 999 else f"{seconds:,.0f} s"
    return f"{seconds * 1e6:.3g} µs"
