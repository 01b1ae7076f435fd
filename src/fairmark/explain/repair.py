"""A series of edits to one cell, and whether it is still the student's answer with a small change."""

from __future__ import annotations

import ast
import difflib
from collections import Counter
from dataclasses import dataclass, replace

from fairmark.explain.program import SCOPES, Edit, Program, is_docstring, last_line, tokens

MOST_ADDED = 20  # tokens

Place = tuple[int, str]  # a line, and at, before or after


@dataclass(frozen=True)
class Repair:
    original: Program
    program: Program
    edits: tuple[Edit, ...] = ()  # each applies to what the one before it left
    lines: tuple[int, ...] = ()  # where each points, in the original
    elsewhere: tuple[tuple[Place, ...], ...] = ()  # and the other places of each

    @classmethod
    def of(cls, text: str) -> Repair:
        program = Program(text)
        return cls(program, program)

    def then(self, edit: Edit) -> Repair:
        line = self.program.origins[edit.line - 1]
        others = tuple((self.program.origins[other - 1], place) for other, place in edit.elsewhere)
        edited = self.program.edited(edit)
        return Repair(
            self.original, edited, (*self.edits, edit), (*self.lines, line), (*self.elsewhere, others)
        )

    @property
    def places(self) -> dict[int, str]:
        """For each line that is pointed at, its edits' place: at, before or after. If they differ, at."""
        places: dict[int, str] = {}
        for line, edit, others in zip(self.lines, self.edits, self.elsewhere, strict=True):
            for number, place in [(line, edit.place), *others]:
                places[number] = place if places.get(number, place) == place else "at"
        return places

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
        """The same less one edit. None if a later edit changes a part of what that one wrote.

        Each later edit has offsets in a text that held the dropped edit. So this follows where in that text
        the dropped edit's words are, from `start` to `end`, and moves whatever lies beyond them by `shift`.
        """
        repair = Repair(self.original, self.original)
        for edit in self.edits[:index]:
            repair = repair.then(edit)
        dropped = self.edits[index]
        start, end = dropped.start, dropped.start + len(dropped.new)
        shift = dropped.end - end
        later = zip(self.edits, self.lines, self.elsewhere, strict=True)
        for edit, line, others in list(later)[index + 1 :]:
            if edit.end <= start:
                growth = len(edit.new) - (edit.end - edit.start)
                start += growth
                end += growth
            elif edit.start >= end:
                edit = replace(edit, start=edit.start + shift, end=edit.end + shift)
            elif edit.start <= start and end <= edit.end:  # it overwrites the dropped edit
                edit = replace(edit, end=edit.end + shift)
                start = end = shift = 0  # the two texts are the same from now on
            else:
                return None
            # The edit's own line may not exist in this text. Where it points in the original is known.
            repair = repair.then(replace(edit, line=1, elsewhere=()))
            repair = replace(
                repair, lines=(*repair.lines[:-1], line), elsewhere=(*repair.elsewhere[:-1], others)
            )
        return repair

    def is_small(self, ran_before: set[int] | None, runs_now: set[int] | None) -> bool:
        """Whether most of what runs is the student's, and most of what was running still does.

        Otherwise the edits have put another answer in its place, and their lines explain nothing.
        """
        if self.original.tree is None:
            return True
        if _overwritten(self.program) > _overwritten(self.original):
            return False  # the fault is in the statement that is now dead, and not where the new one stands
        written = _running(self.original, None)
        before = _running(self.original, ran_before)
        now = _running(self.program, runs_now)
        added = (now - written).total()
        kept = (now & written).total()
        return added <= min(kept, MOST_ADDED) and kept > 0 and 2 * kept >= before.total()

    def changed_lines(self) -> tuple[str, str]:
        """The lines that differ, as written and as fixed."""
        old, new = self.original.lines, self.program.lines
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
        before: list[str] = []
        after: list[str] = []
        for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if change != "equal":
                before += old[old_start:old_end]
                after += [line for line in new[new_start:new_end] if line.strip() != "pass"]
        return "\n".join(before), "\n".join(after)


def _overwritten(program: Program) -> int:
    """How many assignments are undone by a later one in their block, before anything reads them."""
    count = 0
    for holder in ast.walk(program.tree or ast.Pass()):
        body = getattr(holder, "body", None)
        unread: set[str] = set()
        for statement in body if isinstance(body, list) else ():
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            if not isinstance(statement, ast.Assign):
                unread -= {name.id for name in names}
                continue
            unread -= {name.id for name in names if isinstance(name.ctx, ast.Load)}
            targets = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            count += len(targets & unread)
            unread |= targets
    return count


def _running(program: Program, lines: set[int] | None) -> Counter[str]:
    """The tokens of the statements that ran, less those that any answer has: `def`, `return`, a target.

    `lines` are those that ran, or None for all.
    """
    counts: Counter[str] = Counter()
    if program.tree is None:
        return counts
    for node in ast.walk(program.tree):
        if not isinstance(node, ast.stmt) or isinstance(node, (*SCOPES, ast.Pass)) or is_docstring(node):
            continue
        body = getattr(node, "body", None)
        last = max(node.lineno, body[0].lineno - 1) if body else last_line(node)
        if lines is not None and lines.isdisjoint(range(node.lineno, last + 1)):
            continue
        if body:  # only its header, as the statements under it have their own turn
            text = "\n".join(program.lines[node.lineno - 1 : last])
        elif isinstance(node, ast.Assign) and node.col_offset == 0:
            text = program.source(node.value)
        else:
            text = program.source(node)
        counts += tokens(text)
    del counts["return"]
    return counts
