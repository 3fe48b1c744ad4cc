"""Note in a repeated run where its answers differ from those of the run that it repeats.

What a solver depends on cannot all be kept or even seen: a file whose name it computes, or an environment variable.
"""

import json
from pathlib import Path

from lsqbench.common.text import listed

from ..model.rows import CASE_KEY
from ..model.status import CaseStatus
from .reading import read_record
from .schema import FILE_NAME
from .writing import Writer

# Another processor or BLAS moves the digits by up to about this much.
_DIGITS_BY_CHANCE = 1


def note_other_answers(folder: Path, repeated_run: Path) -> None:
    """Add a note to the record in `folder` if a case of both runs has other digits. No answer counts as 0 digits."""
    try:
        earlier = read_record(repeated_run).table
    except ValueError:
        # The kept study is enough to repeat a run, so it may have come without a record.
        return
    both = read_record(folder).table.merge(earlier, on=CASE_KEY, suffixes=("", "_then"))
    both = both[~both[["status", "status_then"]].isin([CaseStatus.SKIPPED, CaseStatus.UNVERIFIED]).any(axis=1)]
    both = both.fillna({"digits": 0, "digits_then": 0})
    both["gap"] = (both["digits"] - both["digits_then"]).abs()
    differing = both[both["gap"] > _DIGITS_BY_CHANCE]
    if differing.empty:
        return
    most = differing.sort_values("gap").iloc[-1]
    note = (
        f"The digits of {listed(differing['solver'].unique())} differ from those of the run that this repeats, in "
        f"{len(differing):,} of {len(both):,} cases. Most of all, {most['solver']} had {most['digits_then']:.1f} on "
        f"{most['problem']}, and now has {most['digits']:.1f}. Look for a file, a seed or a library that differs."
    )
    writer = Writer(folder / FILE_NAME)
    try:
        with writer.transaction() as record:
            (notes,) = record.execute("SELECT value FROM run WHERE key = 'notes'").fetchone()
            record.execute("UPDATE run SET value = ? WHERE key = 'notes'", (json.dumps([*json.loads(notes), note]),))
    finally:
        writer.close()
