"""Small pieces of the notes and messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def quoted(cell: object) -> str:
    """A cell for a message: short, and with nothing that a terminal would obey."""
    text = "".join(char if char.isprintable() else " " for char in str(cell)[:61])
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'
