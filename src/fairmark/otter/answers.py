"""Otter's solutions as ours, with the same blanks."""

from __future__ import annotations

import re

from fairmark.basics.errors import FairmarkError
from fairmark.notebook.blanks import statement_on

_BEGIN = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_LINE = re.compile(r"(?P<indent>\s*)(?P<code>.*?)\s*# ?SOLUTION(?P<no_prompt> NO PROMPT)?.*")
_TARGET = re.compile(r"[\w.]+(?:\[.*\])*(?:,\s*[\w.]+(?:\[.*\])*)*\s*=(?!=)")
_PROMPT_AFTER_SOLUTION = re.compile(
    r"^ *### BLANK:\n *### END SOLUTION\n *### BEGIN SOLUTION\n(?= *### BLANK:)", re.M
)
_NO_ANSWER_YET = "_Type your answer here, replacing this text._"


def code_answer(source: str, options: str, where: str) -> str:
    """Empty if the cell has no solution in it. `options` go on its first marker."""
    lines = source.split("\n")
    ours: list[str] = []
    marked = False
    rest = enumerate(lines, start=1)

    def up_to(end: str) -> list[str]:
        inside: list[str] = []
        for _, line in rest:
            if line.rstrip().endswith(end):
                return inside
            inside.append(line)
        raise FairmarkError(f"{where} lacks `{end}`. Add it.")

    for number, line in rest:
        indent = line[: len(line) - len(line.lstrip())]
        first = "" if marked else options
        if begin := _BEGIN.match(line):
            solution = [_unmarked(each) for each in up_to("# END SOLUTION")]
            ours += _region(indent, first, solution, [] if begin[2] else [f"{indent}..."])
        elif line.rstrip().endswith("# BEGIN PROMPT"):
            ours += _region(indent, first, [], up_to("# END PROMPT"))
        elif found := _LINE.fullmatch(line):
            ours += _solution_line(found, first, is_whole=_is_whole_statement(source, number))
        else:
            ours.append(line)
            continue
        marked = True
    return _PROMPT_AFTER_SOLUTION.sub("", "\n".join(ours)) if marked else ""


def written_answer(solutions: list[str], prompts: list[str], options: str) -> str:
    prompt = "\n\n".join(prompts) or _NO_ANSWER_YET
    return "\n".join(_region("", options, ["\n\n".join(solutions)], prompt.split("\n")))


def _is_whole_statement(source: str, line: int) -> bool:
    statement = statement_on(source, line)
    return statement is not None and statement.lineno == statement.end_lineno


def _solution_line(found: re.Match[str], options: str, *, is_whole: bool) -> list[str]:
    indent, code = found["indent"], found["code"]
    if found["no_prompt"]:
        return _region(indent, options, [indent + code], [])
    if is_whole and code:
        return [f"{indent}{code}  ### BLANK{options}"]
    target = _TARGET.match(code)
    return _region(
        indent, options, [indent + code], [f"{indent}{target[0]} ..." if target else f"{indent}..."]
    )


def _unmarked(line: str) -> str:
    found = _LINE.fullmatch(line)
    return found["indent"] + found["code"] if found else line


def _region(indent: str, options: str, solution: list[str], given: list[str]) -> list[str]:
    blanks = []
    for line in given or [indent]:
        margin = indent if line.startswith(indent) else ""
        blanks.append(f"{margin}### BLANK: {line.removeprefix(margin)}".rstrip())
    return [f"{indent}### BEGIN SOLUTION{options}", *solution, *blanks, f"{indent}### END SOLUTION"]
