"""The outcome of marking one exercise, as it is built up."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..examples.case import Trial
from ..examples.search import Explanation
from ..results import CellResult, Check, Undecided, Where
from ..values.compare import OtherForm
from .diagnosis import label
from .key import Mistake

NOT_ATTEMPTED = "not-attempted"


@dataclass
class InOtherForm:
    """The checks of an answer that passed only because its form was let pass."""

    found: list[OtherForm]
    lines: list[str]  # for the student
    refused: float  # what the checks would add up to without them


@dataclass
class Verdict:
    checks: list[Check]
    mistakes: list[Mistake] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    praise: list[str] = field(default_factory=list)  # the instructor's, told only if it passes
    failed_line: int = 0  # the first, of a judged cell
    kept: float = 1.0  # the share of the marks left by broken side conditions
    behaviour: str = ""
    unknown_name: str = ""  # lets the caller point to the cell that should have defined it
    example: str = ""
    where: Where | None = None
    fails_selfcheck: bool = False  # so the experiments that need this answer did not run for the student
    evidence: dict[str, Explanation] = field(default_factory=dict)  # by the id of the mistake that it shows
    printed: str = ""  # by the examples' calls
    stopped: bool = False  # it ran out of time or memory
    incomplete: bool = False  # some variable of a question is blank or not defined
    inexact: list[str] = field(default_factory=list)  # variables that are right, but not the very same
    other_form: InOtherForm | None = None  # the checks and the score are then those if it is accepted
    trials: list[Trial] = field(default_factory=list, repr=False)  # the scored calls, which are secret
    public_trials: list[Trial] = field(default_factory=list, repr=False)

    @property
    def score(self) -> float:
        return round(self.kept * sum(check.score for check in self.checks), 6)

    @property
    def max_score(self) -> float:
        return round(sum(check.max_score for check in self.checks), 6)

    @property
    def passed(self) -> bool:
        return self.is_right and not self.other_form

    @property
    def is_right(self) -> bool:
        """In its values, whatever their form."""
        if self.mistakes or self.details:
            return False
        return not any(trial.fault for trial in self.trials)

    @property
    def attempted(self) -> bool:
        return all(mistake.id != NOT_ATTEMPTED for mistake in self.mistakes)

    def add(self, explanation: Explanation, mistake: str = "") -> None:
        """Take in an explanation: of the mistake with this id, or else of a fault that has no name."""
        if mistake:
            self.evidence[mistake] = explanation
        else:
            self.details += explanation.all_lines
        if explanation.where and not self.where:  # its example then wins, to go with that line
            self.where = explanation.where
            self.example = explanation.example or self.example
        else:
            self.example = self.example or explanation.example
        self.printed += explanation.printed

    @property
    def lines(self) -> list[str]:
        """Each fault, followed by its own example."""
        by_message = {mistake.message: mistake for mistake in self.mistakes}
        first: list[str] = []
        # The student's line is quoted after the whole message, so the fault that it belongs to comes last.
        last: list[str] = []
        for message, mistake in by_message.items():
            evidence = self.evidence.get(mistake.id, Explanation())
            if self.where and evidence.where is self.where:
                last += [message, *evidence.all_lines]
            else:
                first += [message, *evidence.all_lines]
        of_form = self.other_form.lines if self.other_form else []
        return [*dict.fromkeys(of_form), *first, *dict.fromkeys(self.details), *last]

    @property
    def undecided(self) -> Undecided | None:
        """Nobody need decide a form on which no marks depend."""
        if not self.other_form:
            return None
        refused = round(self.kept * self.other_form.refused, 6)
        if refused >= self.score:
            return None
        forms: set[str] = set()
        for other in self.other_form.found:
            forms.update(f"{form.value}@{other.about}".removesuffix("@") for form in other.faults)
        likenesses = [each for other in self.other_form.found if (each := other.likeness())]
        variant = label(likenesses)[:6] if likenesses else ""
        return Undecided(sorted(forms), self.score, refused, variant=variant)

    def result(self) -> CellResult:
        advice = {mistake.id: mistake.message for mistake in self.mistakes}
        message = "\n".join(line for line in self.lines if line)
        if not message:
            message = "\n".join(["Right on every check.", *self.praise]) if self.passed else "Not right."
        undecided = self.undecided
        return CellResult(
            score=None if undecided else self.score,
            max_score=self.max_score,
            mistakes=list(advice),
            message=message,
            checks=self.checks,
            advice=advice,
            behaviour=self.behaviour,
            example=self.example,
            where=self.where,
            undecided=undecided,
        )
