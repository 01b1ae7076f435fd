"""A series of edits to one cell, and whether it is still the student's answer with a small change."""

from __future__ import annotations

import ast
import difflib
from collections import Counter
from dataclasses import dataclass, replace

from fairmark.explain.program import SCOPES, Edit, Program, is_docstring, last_line, tokens

MOST_ADDED = 20  # tokens


@dataclass(frozen=True)
class Repair:
    original: Program
    program: Program
    edits: tuple[Edit, ...] = ()  # each applies to what the one before it left
    lines: tuple[int, ...] = ()  # where each points, in the original

    @classmethod
    def of(cls, text: str) -> Repair:
        return cls(program := Program(text), program)

    def then(self, edit: Edit) -> Repair:
        line = self.program.origins[edit.line - 1]
        return Repair(self.original, self.program.edited(edit), (*self.edits, edit), (*self.lines, line))

    def bare(self) -> Repair:
        """The same without its parsed trees, to keep or to send."""
        return replace(self, original=Program(self.original.text), program=Program(self.program.text))

    @property
    def cost(self) -> float:
        return sum(edit.cost for edit in self.edits)

    @property
    def label(self) -> str:
        return ", and ".join(sorted({edit.label for edit in self.edits}))

    def without(self, index: int) -> Repair | None:
        """The same less one edit. None if a later edit changes a part of what that one wrote."""
        repair = Repair(self.original, self.original)
        for edit in self.edits[:index]:
            repair = repair.then(edit)
        dropped = self.edits[index]
        start, end = dropped.start, dropped.start + len(dropped.new)
        shift = dropped.end - end
        for edit, line in zip(self.edits[index + 1 :], self.lines[index + 1 :], strict=True):
            if edit.end <= start:
                moved = len(edit.new) - (edit.end - edit.start)
                start, end = start + moved, end + moved
            elif edit.start >= end:
                edit = replace(edit, start=edit.start + shift, end=edit.end + shift)
            elif edit.start <= start and end <= edit.end:  # it overwrites the dropped edit
                edit, start, end, shift = replace(edit, end=edit.end + shift), 0, 0, 0
            else:
                return None
            repair = repair.then(replace(edit, line=1))
            repair = replace(repair, lines=(*repair.lines[:-1], line))
        return repair

    def is_small(self, ran_before: set[int] | None, runs_now: set[int] | None) -> bool:
        """Whether most of what runs is the student's, and most of what was running still does.

        Otherwise the edits have put another answer in its place, and their lines explain nothing.
        """
        if self.original.tree is None:
            return True
        written, before = _running(self.original, None), _running(self.original, ran_before)
        now = _running(self.program, runs_now)
        added, kept = (now - written).total(), (now & written).total()
        return added <= min(kept, MOST_ADDED) and kept > 0 and 2 * kept >= before.total()

    def changed_lines(self) -> tuple[str, str]:
        """The lines that differ, as written and as fixed."""
        old, new = self.original.lines, self.program.lines
        changes = [
            op for op in difflib.SequenceMatcher(None, old, new, False).get_opcodes() if op[0] != "equal"
        ]
        before = [line for _, first, last, _, _ in changes for line in old[first:last]]
        after = [line for _, _, _, first, last in changes for line in new[first:last]]
        return "\n".join(before), "\n".join(line for line in after if line.strip() != "pass")


def _running(program: Program, lines: set[int] | None) -> Counter[str]:
    """The tokens of the statements that ran, less those that any answer has: `def`, `return`, a target."""
    found: Counter[str] = Counter()
    for node in ast.walk(program.tree or ast.Pass()):
        if not isinstance(node, ast.stmt) or isinstance(node, (*SCOPES, ast.Pass)) or is_docstring(node):
            continue
        body = getattr(node, "body", None)
        last = max(node.lineno, body[0].lineno - 1) if body else last_line(node)
        if lines is None or not lines.isdisjoint(range(node.lineno, last + 1)):
            top_level = isinstance(node, ast.Assign) and not node.col_offset
            if body:
                found += tokens("\n".join(program.lines[node.lineno - 1 : last]))
            else:
                found += tokens(program.source(node.value if top_level else node))  # type: ignore[attr-defined]
    del found["return"]
    return found
