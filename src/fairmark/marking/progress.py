"""How far marking has come, by question and by marker."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.turns import Standing


@dataclass
class MarkerProgress:
    name: str
    marked: int
    average: float


@dataclass
class Progress:
    answers: int  # that a marker is offered
    waiting: int
    without_notebook: int  # and with no score; they are settled one student at a time
    average: float | None
    markers: list[MarkerProgress]


def progress(standing: Standing) -> Progress:
    scores = defaultdict(list)
    for mark in standing.marks.values():
        if mark.score is not None and not mark.look_again:
            scores[mark.who].append(mark.score)
    everyone = [score for each in scores.values() for score in each]
    absent = [mark for id, mark in standing.marks.items() if id not in standing.summaries]
    return Progress(
        len(standing.offered()),
        len(standing.waiting()),
        sum(mark.score is None and mark.automatic is None for mark in absent),
        fmean(everyone) if everyone else None,
        [MarkerProgress(name, len(each), fmean(each)) for name, each in sorted(scores.items())],
    )


def all_standings(opened: OpenAssignment) -> list[Standing]:
    marks = {question: opened.marks(question) for question in opened.questions}
    answers = {id: opened.answers.of(id) for id in {id for each in marks.values() for id in each}}
    return [
        Standing(
            question,
            each,
            {id: answers[id][question.key] for id in each if question.key in answers[id]},
            opened.fixes(question),
        )
        for question, each in marks.items()
    ]
