"""Marking a judged cell so that each of a student's mistakes is charged once."""

from __future__ import annotations

from collections.abc import Callable

from fairmark.checks.verdict import Verdict
from fairmark.judge.cells.solutions import About, Answer
from fairmark.judge.cells.stand_ins import Ran, changed_data, plan_stand_ins


class Charges:
    """What has been found out so far, in one student's notebook."""

    def __init__(self) -> None:
        # Answers that passed their own tests, and cost marks in a later one.
        self._blamed: set[Answer] = set()
        # Variables that are right, in a form that can change what is computed from them: another order, say.
        self._other_forms: set[Answer] = set()
        self._changed_data: set[str] = set()  # given data that an answer changed, for which marks were lost

    def mark_once(
        self, about: About, cells: list[Ran], mark: Callable[..., Verdict], tested: Callable[..., set[Answer]]
    ) -> tuple[Verdict, str]:
        """The verdict, and a sentence on earlier answers if they had a part in it.

        `tested(lost=...)` gives the earlier answers whose tests lost marks, or else the other tested ones.
        """
        verdict, remark = self._mark(about, cells, mark, tested)
        self._other_forms |= {answer for answer in about.subjects if answer[1] in verdict.other_forms}
        return verdict, remark

    def _mark(
        self, about: About, cells: list[Ran], mark: Callable[..., Verdict], tested: Callable[..., set[Answer]]
    ) -> tuple[Verdict, str]:
        verdict, remark = mark(explain=True), ""
        if verdict.passed:
            return verdict, remark
        # Only an answer that has cost marks is forgiven. Otherwise its fault would never be charged.
        charged = self._blamed | tested(lost=True)
        forgiving = plan_stand_ins(cells, charged, about)
        helped = mark(stand_ins=forgiving.actions) if forgiving.actions else verdict
        steps = _steps_behind(charged, about) - tested(lost=False)
        wider = forgiving if helped.passed else plan_stand_ins(cells, charged | steps, about)
        # These come second, because a student may have used such a name for something else.
        if (
            wider.actions != forgiving.actions
            and (more := mark(stand_ins=wider.actions)).score > helped.score
        ):
            charged, forgiving, helped = charged | steps, wider, more
        if forgiving.actions:
            names = _listed(forgiving.names)
            if helped.score > verdict.score or helped.passed:
                verdict = helped
                remark = (
                    f"This answer depends on your {names}, which lets it down. A mistake is charged only "
                    f"once, so it was marked with a correct {names} in place of yours."
                )
            elif verdict.attempted or helped.attempted:
                verdict = verdict if verdict.attempted and not verdict.unknown_name else helped
                remark = f"It depends on your {names}, but it goes wrong with a correct {names} too."
        if verdict.passed or not verdict.attempted:
            return verdict, remark
        trusted = tested(lost=False) - charged
        settled = trusted.intersection(about.settled)
        reforming = plan_stand_ins(cells, charged | (settled & self._other_forms), about)
        if accepted := [name for name in reforming.names if name not in forgiving.names]:
            helped = mark(stand_ins=reforming.actions)
            if helped.score > verdict.score:
                return helped, (
                    f"Your {_listed(accepted)} was accepted, though it differs from the solution's in order, "
                    "index, type or rounding. So this answer was marked with the solution's in its place."
                )
        if rewritten := _with_right_files(verdict, about, cells, mark, charged):
            return rewritten
        if restored := self._without_side_effects(verdict, about, cells, mark, charged):
            return restored
        probing = plan_stand_ins(cells, charged | trusted - settled, about, settled)
        suspects = [name for name in probing.names if name not in forgiving.names]
        if suspects and mark(stand_ins=probing.actions).score > verdict.score:
            self._blamed |= {answer for answer in trusted if answer[1] in suspects}
            remark = (
                f"The fault lies in your {_listed(suspects, 'or')}, which passed its own test but is "
                "wrong on what this answer needs of it. It is charged here, and only here."
            )
        return verdict, remark

    def _without_side_effects(
        self,
        verdict: Verdict,
        about: About,
        cells: list[Ran],
        mark: Callable[..., Verdict],
        charged: set[Answer],
    ) -> tuple[Verdict, str] | None:
        """None unless the answer does better once what earlier cells did in passing is undone."""
        redrawing = plan_stand_ins(cells, charged, about, redraw=True).actions
        if any("draws" in action for action in redrawing):
            helped = mark(stand_ins=redrawing)
            if helped.score > verdict.score:
                return helped, (
                    "Your earlier cells left the random numbers at another point than the solution's did. So "
                    "this answer was marked with the solution's numbers."
                )
        if not (changed := changed_data(cells, about)):
            return None
        helped = mark(stand_ins=plan_stand_ins(cells, charged, about, changed=changed, redraw=True).actions)
        if helped.score <= verdict.score:
            return None
        names = _listed(sorted(changed), "or")
        cause = f"An earlier cell of yours changes {names}, which this answer needs as it was given."
        lost = {cell for cell, _ in charged}
        if all(name in self._changed_data or cells[at].name in lost for name, at in changed.items()):
            return helped, f"{cause} A mistake is charged only once, so it was marked with the given data."
        self._changed_data.update(changed)
        return verdict, f"{cause} Work on a copy. It is charged here, and only here."


def _with_right_files(
    verdict: Verdict, about: About, cells: list[Ran], mark: Callable[..., Verdict], charged: set[Answer]
) -> tuple[Verdict, str] | None:
    """None unless the answer does better with the solution's files, from cells that have lost marks."""
    writers = {cell for cell, _ in charged} - {cell for cell, _ in about.subjects}
    if not (files := sorted(path for path, cell in about.files.items() if cell in writers and path != ".")):
        return None
    helped = mark(stand_ins=plan_stand_ins(cells, charged, about, files=files).actions)
    if helped.score <= verdict.score:
        return None
    return helped, (
        f"This answer depends on a file that an earlier one should write: {_listed(files[:3], 'or')}. A "
        "mistake is charged only once, so it was marked with a correct file in place of yours."
    )


def _steps_behind(charged: set[Answer], about: About) -> set[Answer]:
    tests = (test for test, subjects in about.earlier_subjects.items() if charged.intersection(subjects))
    under_test = {cell for cell, _ in about.subjects}  # there, the step may be all that is asked for
    return {step for test in tests for step in about.steps[test] if step[0] not in under_test}


def _listed(names: list[str], joining: str = "and") -> str:
    return f" {joining} ".join(f"`{name}`" for name in names)
