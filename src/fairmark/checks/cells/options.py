"""The options that an instructor types after `%%judge`, or after another marker."""

from __future__ import annotations

import difflib
import math
import re
from dataclasses import dataclass, field

MAGIC = "%%judge"
# A release has this after the magic. Straight after a restart, none of our code has run that could say it.
IF_NOT_FOUND = "# Not found? Run all the cells above this one."
_FIRST_LINE = re.compile(r"\A(?:[ \t]*\r?\n)*%%judge(?!\S)(.*)")
_BY_ID = re.compile(r"""\b(?:printed|plotted)\(\s*["']([\w-]+)["']""")
_OPTION = re.compile(r"(?:^|\s)(?:--|—|–)(\w+)[ =]?")  # editors turn two hyphens into a dash


class AuthorError(Exception):
    """Something that the instructor must change. `line` counts from 1 in the cell; 0 means all of it."""

    def __init__(self, text: str, line: int = 0) -> None:
        super().__init__(text)
        self.line = line


@dataclass
class Options:
    points: float | None = None
    id: str = ""
    forbid: list[str] = field(default_factory=list)


def is_judged(source: str) -> bool:
    return bool(_FIRST_LINE.match(source))


def cells_named(source: str) -> list[str]:
    """The grade ids that a test gives to `printed` and `plotted`."""
    return _BY_ID.findall(source)


def split_cell(source: str) -> tuple[Options, str]:
    """A judged cell's options, and its code with every line still at its own number."""
    match = _FIRST_LINE.match(source)
    if not match:
        raise AuthorError(f"`{MAGIC}` must be the first line of the cell. Move it to the top.")
    lines_above = match[0].count("\n")
    options = read_options(match[1], ("points", "id", "forbid"), lines_above + 1)
    code = "\n" * lines_above + source[match.end() :]
    return options, code


def read_options(text: str, allowed: tuple[str, ...], line: int) -> Options:
    without_comment = text.partition("#")[0]
    stray, *names_and_values = _OPTION.split(without_comment)
    offered = ", ".join(f"--{name}" for name in allowed)
    if stray.strip():
        raise AuthorError(f"`{stray.strip()}` is not an option. The options are {offered}.", line)
    options = Options()
    for name, typed in zip(names_and_values[::2], names_and_values[1::2], strict=True):
        value = typed.strip().strip("\"'")
        if name not in allowed:
            close = difflib.get_close_matches(name.lower(), allowed, n=1)
            advice = f"Did you mean --{close[0]}?" if close else f"The options are {offered}."
            raise AuthorError(f"--{name} is not an option. {advice}", line)
        if name == "points":
            options.points = _points(value, line)
        elif name == "forbid":
            names = re.findall(r"[^\s,\"'()]+", value)
            if not names:
                raise AuthorError("--forbid needs names, as in `--forbid sorted,list.sort`.", line)
            options.forbid += names
        elif re.fullmatch(r"[A-Za-z0-9_-]+", value):
            options.id = value
        else:
            raise AuthorError("--id takes one word of letters, digits, `-` and `_`.", line)
    return options


def _points(value: str, line: int) -> float:
    try:
        points = float(value)
    except ValueError:
        points = math.nan
    if not 0 <= points < math.inf:
        raise AuthorError(f"--points takes a number such as 2 or 0.5, not `{value}`.", line)
    return points
