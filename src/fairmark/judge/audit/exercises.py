"""Proving an exercise's checks: right answers pass, and wrong ones are caught and named."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper
from typing import Any

from fairmark.authoring.exercise import Exercise
from fairmark.authoring.question import Question
from fairmark.checks.exercises.key import FunctionKey, Mistake, QuestionKey
from fairmark.checks.exercises.marker import ExerciseMarker
from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.observe.time_limit import with_deadline
from fairmark.checks.remote.requests import Link
from fairmark.checks.remote.student import Student
from fairmark.judge.audit.guesses import guesses_at_exercise
from fairmark.judge.audit.mutants import mutants
from fairmark.judge.graders import Graders, explain

SEEDS = 20
_MUTANT_SECONDS = 1

# Makes a link to a dictionary of names in this process. The audit runs only the instructor's code.
Connect = Callable[[dict[str, Any]], Link]


@dataclass
class Finding:
    summary: str
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def audit_checks(
    graders: Graders, name: str, connect: Connect
) -> Iterator[tuple[str, Callable[[], Finding]]]:
    """An exercise's audit as titled steps, for `fairmark audit` and for pytest alike."""
    audits = [_Audit(graders, name, number, connect) for number in graders.variants_of(name)]
    steps = {"right answers": _Audit.right_answers, "named mistakes": _Audit.mistakes}
    if isinstance(graders.find(name), Exercise):
        steps["mutants"] = _Audit.mutants
    for title, step in steps.items():
        yield f"{name}: {title}", partial(_in_each_variant, step, audits)


def over_variants(findings: dict[int, Finding]) -> Finding:
    """By variant. What is not so of every one says of which it is."""
    first, *others = findings.values()
    if not others:
        return first
    worst = next((finding for finding in findings.values() if finding.problems), first)
    return Finding(
        f"{worst.summary}, in {len(findings)} variants",
        said_of_variants({number: finding.problems for number, finding in findings.items()}),
        said_of_variants({number: finding.remarks for number, finding in findings.items()}),
    )


def said_of_variants(sentences: dict[int, list[str]]) -> list[str]:
    """Each once."""
    numbers: dict[str, list[str]] = {}
    for number, own in sentences.items():
        for sentence in dict.fromkeys(own):
            numbers.setdefault(sentence, []).append(str(number))
    said = []
    for sentence, where in numbers.items():
        noun = "variant" if len(where) == 1 else "variants"
        said.append(
            sentence if len(where) == len(sentences) else f"{sentence} That is in {noun} {', '.join(where)}."
        )
    return said


def _in_each_variant(step: Callable[[_Audit], Finding], audits: list[_Audit]) -> Finding:
    return over_variants({audit.variant: _guarded(partial(step, audit), audit.graders) for audit in audits})


def _guarded(step: Callable[[], Finding], graders: Graders) -> Finding:
    try:
        return step()
    except Exception as error:
        return Finding("could not run", [explain(error, graders.root)])


@dataclass
class _Audit:
    graders: Graders
    name: str
    variant: int
    connect: Connect

    @property
    def exercise(self) -> Any:
        return self.graders.find(self.name, self.variant)

    def right_answers(self) -> Finding:
        exercise = self.exercise
        if isinstance(exercise, Question):
            answers = {other.__name__: other() for other in exercise._alternatives}
        else:
            answers = {other.__name__: {exercise.name: other} for other in exercise._alternatives}
            answers["the reference"] = {exercise.name: exercise._reference}
            exercise = exercise._without_mistakes()  # whose results are most of a key's cost
        finding = Finding(f"{len(answers)} tried on {SEEDS} seeds")
        for seed in range(self.graders.seed, self.graders.seed + SEEDS):
            key = exercise._key(seed)
            for label, names in list(answers.items()):
                verdict = self._judge(key, names, explain=True)
                if not verdict.passed:
                    finding.problems.append(f"{label} fails with seed {seed}: {' '.join(verdict.lines)}")
                    del answers[label]
        finding.remarks += guesses_at_exercise(self.graders.key(self.name, self.variant))
        unknown = exercise._unknown_forbidden() if isinstance(exercise, Exercise) else ()
        if unknown:
            finding.remarks.append(
                f"forbid names {', '.join(unknown)}, which is not known here. Is it misspelt?"
            )
        return finding

    def mistakes(self) -> Finding:
        exercise = self.exercise
        key = self.graders.key(self.name, self.variant)
        mistakes = list(exercise._mistakes)
        for varying in getattr(key, "families", []):
            constant = varying.low**0.37 * varying.high**0.63  # somewhere between, and no round number
            instance = update_wrapper(partial(varying.function, constant=constant), varying.function)
            mistakes.append((varying.mistake, instance))
        ids = {mistake.id for mistake, _ in mistakes}
        finding = Finding(f"{len(ids)} tried")
        for mistake, wrong in mistakes:
            # Each of a question's wrong answers must be recognised by itself.
            answers = wrong if isinstance(wrong, dict) else {key.name: wrong}
            for name, answer in answers.items():
                if problem := self._problem_with(mistake, key, {name: answer}):
                    label = getattr(wrong, "__name__", None) or name
                    finding.problems.append(f"{mistake.id} ({label}) {problem}")
        return finding

    def _problem_with(self, mistake: Mistake, key: FunctionKey | QuestionKey, names: dict[str, Any]) -> str:
        """The end of a sentence, unless this wrong answer loses marks and is taken for just this mistake."""
        verdict = self._judge(key, names)
        if verdict.score == verdict.max_score:
            return "loses no marks. Add a case that exposes it."
        named = [recognised.id for recognised in verdict.mistakes]
        others = set(named) - {mistake.id, *getattr(key, "costs", ())}
        if mistake.id in named and not others:
            return ""
        taken = f"is taken for {', '.join(named)}" if named else "is not recognised"
        return f"{taken}. Add a case that tells it from the others."

    def mutants(self) -> Finding:
        exercise = self.exercise
        key = self.graders.key(self.name, self.variant)
        finding = Finding("none could be made")
        caught = total = 0
        for description, mutant in mutants(exercise._reference):
            total += 1
            if not self._judge(key, {exercise.name: _giving_up(mutant)}).passed:
                caught += 1
            elif why := _why_equivalent(exercise, description):
                finding.remarks.append(f"survives: {description} ({why})")
            else:
                finding.problems.append(
                    f"survives: {description}. Add a case that catches it, or explain it with .equivalent()."
                )
        if total:
            finding.summary = f"{caught} of {total} caught"
        else:
            finding.remarks.append(
                f"{_why_no_mutants(exercise._reference)}, "
                "so this has not shown that the cases catch small errors."
            )
        return finding

    def _judge(self, key: FunctionKey | QuestionKey, names: dict[str, Any], explain: bool = False) -> Verdict:
        if isinstance(key, QuestionKey):
            # Parts that the answer leaves out are not its concern.
            given = [replace(part, guessable=False) for part in key.parts if set(part.names) <= set(names)]
            key = QuestionKey(key.name, given)
            if not key.parts:
                raise ValueError(f"{', '.join(names)} answers no part of {key.name}")
        with (
            warnings.catch_warnings(action="ignore"),
            ExerciseMarker(lambda: Student(self.connect(dict(names)))) as attempts,
        ):
            attempt = attempts.mark(key)
            if explain:
                attempts.explain(key, attempt)
        return attempt.verdict


def _why_equivalent(exercise: Exercise, description: str) -> str:
    """The reason that the author gave with `.equivalent()`, if any."""
    for text, why in exercise._equivalents.items():
        if text in description:
            return why
    return ""


def _why_no_mutants(reference: Callable[..., Any]) -> str:
    try:
        inspect.getsource(reference)
    except (OSError, TypeError):
        return "The source of the reference cannot be read (write it with `def`, in reference/)"
    if reference.__name__ == "<lambda>":
        return "The source of a lambda cannot be read by itself (write the reference with `def`)"
    return "The reference has no operator or constant to change"


def _giving_up(mutant: Callable[..., Any]) -> Callable[..., Any]:
    """A mutant may loop for ever. After one time-out it fails at once, so that each case need not wait."""
    bounded = with_deadline(mutant, _MUTANT_SECONDS)
    hung = False

    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal hung
        if hung:
            raise TimeoutError
        try:
            return bounded(*args, **kwargs)
        except TimeoutError:
            hung = True
            raise

    return call
