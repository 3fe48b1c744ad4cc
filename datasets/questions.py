"""Input that can be read in more than one way, and the options that say which. Imports no NumPy."""

import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from .settings import LISTS, Settings
from .wording import listed

_Result = TypeVar("_Result")
_MOST_SHOWN = 20


class Option(NamedTuple):
    """A setting with a value. For a setting that is a list, the value is one more item."""

    setting: str
    value: Any

    def __str__(self) -> str:
        # After a space, argparse would take -x for an option.
        joint = "=" if str(self.value).startswith("-") else " "
        return f"--{self.setting.replace('_', '-')}{joint}{shlex.quote(str(self.value))}"


class Question(ValueError):
    """A doubt about the input. Any one of `options` settles it, and the first is the one suggested."""

    def __init__(self, cause: str, options: Sequence[Option], lead: str = "Pass") -> None:
        super().__init__(cause, options, lead)
        self.cause, self.options, self.lead = cause, options, lead

    def __str__(self) -> str:
        *others, last = map(str, self.options)
        return f"{self.cause} {self.lead} {listed(others)}{' or ' if others else ''}{last}."


class Questions(ValueError):
    """All the doubts about one input, and the `answers` with which it is read."""

    def __init__(self, doubts: str, answers: Sequence[Option], keywords: Settings) -> None:
        super().__init__(doubts, answers, keywords)
        self.doubts, self.answers, self.keywords = doubts, answers, keywords

    def __str__(self) -> str:
        keywords = ", ".join(f"{setting}={value!r}" for setting, value in self.keywords.items())
        return f"{self.doubts}\nFor the first choice of each, add:\n  {keywords}"

    def with_command(self, words: Sequence[str]) -> str:
        """The message for a command line, which was `words`."""
        command = " ".join([shlex.join(words), *map(str, self.answers)])
        return f"{self.doubts}\nFor the first choice of each, run:\n  {command}"


def asking_at_once(read: Callable[[Settings], _Result], settings: Settings) -> _Result:
    """`read(settings)`, or one error with every question that it raises, alone or in an `ExceptionGroup`.

    One doubt can hide another, so the input is read again with the suggested answers until nothing is in doubt.
    """
    errors: list[Exception] = []
    answers: list[Option] = []
    while True:
        try:
            result = read({**settings, **_keywords(answers, settings)})
            break
        except (ValueError, ExceptionGroup) as error:
            raised = list(error.exceptions) if isinstance(error, ExceptionGroup) else [error]
            if not errors and raised == [error] and not isinstance(error, Question):
                raise
        errors += raised
        suggested = [error.options[0] for error in raised if isinstance(error, Question)]
        if len(suggested) < len(raised) or not set(answers).isdisjoint(suggested):
            raise ValueError(_in_lines(errors))
        answers += dict.fromkeys(suggested)
    if errors:
        raise Questions(_in_lines(errors), answers, _keywords(answers, settings))
    return result


def _keywords(answers: Sequence[Option], given: Settings) -> Settings:
    keywords: dict[str, Any] = {}
    for setting, value in answers:
        if setting in LISTS:
            keywords.setdefault(setting, list(given[setting])).append(value)
        else:
            keywords[setting] = value
    return keywords


def _in_lines(errors: Sequence[Exception]) -> str:
    lines = list(dict.fromkeys(map(str, errors)))
    more = [f"There are {len(lines) - _MOST_SHOWN:,} more."] if len(lines) > _MOST_SHOWN else []
    return "\n".join(lines[:_MOST_SHOWN] + more)
