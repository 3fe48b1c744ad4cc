"""How large data may be."""

from lsqbench.common.host import free_memory

MOST_COLUMNS = 50_000
# Leaves room to centre a column.
LARGEST_CELL = 1e300
# Tables compress 3 to 30 times. Only a file built to exhaust memory comes near this.
MOST_EXPANSION = 200
# Nothing smaller is refused, and nothing is asked of the system.
ALWAYS_FITS = 1 << 28
# A table is held as bytes, as cells and as a matrix at once.
COPIES_OF_A_FILE = 4


def require_memory(needed: float, what: str) -> None:
    """Refuse `what` if it needs more bytes than are free."""
    if needed > ALWAYS_FITS and needed > (free := free_memory()):
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. Use less data."
        )


def require_expansion(packed: int, expanded: int, name: str) -> None:
    """Refuse a file of which `packed` bytes have become `expanded`, if that is past the limits."""
    if expanded > max(ALWAYS_FITS, MOST_EXPANSION * packed):
        raise ValueError(
            f"{name} expands to more than {MOST_EXPANSION} times its size, which is past the limit for a compressed "
            "file. If it really is data, decompress it first."
        )
    require_memory(COPIES_OF_A_FILE * expanded, f"Reading {name}")


def require_columns(count: int, name: str) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(
            f"{name} has {count:,} columns; a table may have {MOST_COLUMNS:,}. Save it as a matrix (.npz)."
        )
