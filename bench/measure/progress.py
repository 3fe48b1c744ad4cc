"""The progress bar. It is drawn between problems only: a thread that animated it would disturb the timing."""

from typing import Self

from rich import progress
from rich.console import Console
from rich.table import Column


class Progress:
    """Shows on a terminal or in a notebook, and is silent in a pipe."""

    def __init__(self, cases: int) -> None:
        console = Console(stderr=True)
        if console.is_jupyter:
            # rich's own notebook display needs ipywidgets; a single line redrawn in place does not.
            console = Console(force_jupyter=False, force_terminal=True, force_interactive=True, width=100)
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)),
            console=console,
            auto_refresh=False,
            transient=True,
            expand=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_interactive,
        )
        self._task = self._bar.add_task("", total=cases)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, activity: str) -> None:
        self._bar.update(self._task, description=activity, refresh=True)

    def advance(self, cases: int = 1) -> None:
        self._bar.advance(self._task, cases)
