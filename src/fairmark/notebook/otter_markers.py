"""What is Otter's in a notebook: a master's markers, and the lines that run Otter itself."""

from __future__ import annotations

import re

from nbformat import NotebookNode

from fairmark.notebook import code_text

FENCE = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$\n{0,2}", re.MULTILINE | re.DOTALL)
BLOCK = re.compile(
    r"\s*#\s+(?:assignment\s+config|(?P<verb>begin|end)\s+(?P<block>question|prompt|solution|tests))", re.I
)
_IN_CODE = re.compile(
    r"\A# ?HIDDEN[ \t]*\n\s*\S"
    r"|^[ \t]*[^#\s].*# ?SOLUTION(?: NO PROMPT)?[ \t]*$"
    r"|# BEGIN (?:TEST CONFIG|PROMPT)$",
    re.MULTILINE,
)
_STARTS = re.compile(r"^(\w+) *= *otter\.Notebook\(", re.MULTILINE)
_IMPORTS = re.compile(r"^import otter\b(?!,)|^from otter\b|^[%!]pip install(?: -\S+)* otter-grader\S*$")
_AMONG_IMPORTS = re.compile(r"^(import (?:[\w. ]+, *)*)otter, *|^(import [\w., ]+), *otter$", re.MULTILINE)


def opens_block(cell: NotebookNode) -> bool:
    """One that only Otter has. A solution in a raw cell may be nbgrader's."""
    texts = [cell.source] if cell.cell_type == "raw" else FENCE.findall(cell.source)
    blocks = [found for text in texts if (found := BLOCK.match(text))]
    return any((found["block"] or "").lower() != "solution" for found in blocks)


def marker_in(code: str) -> str:
    """The first line with a marker by which Otter would have kept something from students."""
    found = _IN_CODE.search(code)
    return found[0].split("\n")[0].strip() if found else ""


def grader_name(sources: list[str]) -> str:
    """What these cells call Otter's checker, if they make one."""
    return next((found[1] for source in sources if (found := _STARTS.search(source))), "")


def without_otter(source: str, grader: str) -> str:
    """A code cell without the statements that run Otter. It is empty if it did nothing else."""
    if "otter" not in source and grader not in source:
        return source
    source = _AMONG_IMPORTS.sub(r"\1\2", source)
    statements = code_text.statements(source)
    calls = re.compile(rf"(?:\w+\()?{grader}(?:\.\w+\(| *= *otter\.)")
    otters = [each for each in statements if _IMPORTS.match(each) or calls.match(each)]
    if otters and len(otters) == len(statements):
        return ""
    for statement in otters:
        source = re.sub(rf"(?m)^{re.escape(statement)}[ \t]*$\n?", "", source)
    return source


def as_id(question: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", question)
