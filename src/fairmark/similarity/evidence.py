"""What two students have in common, in plain words and as marked lines."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from fairmark.basics.text import first_few
from fairmark.pages.templating import counted
from fairmark.similarity.code_fingerprints import Fingerprint
from fairmark.similarity.ranking import ClassFingerprints
from fairmark.similarity.writing import Passage, Writing, of_whole

NOTHING_RARE = "Many small parts are alike, though none of them is rare by itself."
_MOST_NAMED = 6
_MOST_OTHERS = 3  # past this, they are counted and not named


@dataclass
class MarkedPassage:
    label: str
    is_code: bool
    lines: list[tuple[str, str]]  # each with "rare", "shared" or nothing


@dataclass
class Evidence:
    sentences: list[str] = field(default_factory=list)
    sides: list[tuple[MarkedPassage, MarkedPassage]] = field(default_factory=list)


def gather(
    first: Writing, second: Writing, everyone: ClassFingerprints, ids: list[str], pair: tuple[int, int]
) -> Evidence:
    """`ids` are the class's, by position, and `pair` is the positions of these two."""
    # For each fingerprint that both have, how many others have it.
    shared = {v: len(everyone.holders(v)) - 2 for v in first.fingerprints() & second.fingerprints()}
    rare = {value for value, others in shared.items() if others + 2 <= everyone.rare}
    evidence = Evidence()

    def others(fingerprint: int) -> str:
        rest = [ids[each] for each in everyone.holders(fingerprint) if each not in pair]
        if len(rest) > _MOST_OTHERS:
            return f"{counted(len(rest), 'other student')} too"
        return f"{', '.join(rest)} too" if rest else "nobody else"

    def rarest(prints: list[Fingerprint]) -> int:
        return min((each.value for each in prints if each.value in shared), key=shared.__getitem__)

    alike: list[str] = []
    rare_lines, rare_runs = {}, {}
    for passage in first.passages:
        if not (partner := _partner(passage, second, shared)):
            continue
        evidence.sides.append((_marked(passage, shared, rare), _marked(partner, shared, rare)))
        if lines := {each.first_line for each in passage.code if each.value in rare}:
            rare_lines[passage.label] = len(lines), rarest(passage.code)
        if runs := {each.value for each in passage.prose} & rare:
            rare_runs[passage.label] = len(runs), rarest(passage.prose)
        if passage.code and {each.value for each in passage.code} == {each.value for each in partner.code}:
            alike.append(f"`{passage.label}` ({others(of_whole(passage.code))})")

    say = evidence.sentences.append
    if alike:
        say(f"The same code, apart from names, order and layout, in {first_few(alike, _MOST_NAMED)}.")
    if rare_lines:
        places = [f"{count} in `{label}` ({others(also)})" for label, (count, also) in rare_lines.items()]
        say(f"Shared lines of code that are rare in this class: {first_few(places, _MOST_NAMED)}.")
    if rare_runs:
        places = [f"{count} in `{label}` ({others(also)})" for label, (count, also) in rare_runs.items()]
        say(f"Shared runs of five words that are rare in this class: {first_few(places, _MOST_NAMED)}.")
    bugs = sorted(shared.keys() & first.wrong_results.keys(), key=shared.__getitem__)
    for bug in bugs[:_MOST_NAMED]:
        test, message = first.wrong_results[bug]
        kind = "unusual wrong results" if bug in rare else "wrong results"
        say(f"The same {kind} on `{test}` ({others(bug)}){': ' + message if message else '.'}")
    if cell_ids := [id for value, id in first.cell_ids.items() if value in rare]:
        say(
            f"The same random id on {counted(len(cell_ids), 'cell')} that the release does not have, such "
            f"as `{cell_ids[0]}`. An editor makes up an id for each new cell, and copies keep it."
        )
    if not evidence.sentences:
        say(NOTHING_RARE)
    return evidence


def _partner(passage: Passage, other: Writing, shared: dict[int, int]) -> Passage | None:
    """The other student's passage that has most in common with this one."""
    values = {each.value for each in (*passage.code, *passage.prose)} & shared.keys()
    counts = Counter(
        position
        for position, theirs in enumerate(other.passages if values else [])
        for value in {each.value for each in (*theirs.code, *theirs.prose)}
        if value in values
    )
    return other.passages[counts.most_common(1)[0][0]] if counts else None


def _marked(passage: Passage, shared: dict[int, int], rare: set[int]) -> MarkedPassage:
    marks: dict[int, str] = {}
    for mark, values in (("shared", shared), ("rare", rare)):
        for each in (*passage.code, *passage.prose):
            if each.value in values:
                marks |= dict.fromkeys(range(each.first_line, each.last_line + 1), mark)
    lines = enumerate(passage.source.split("\n"), start=1)
    return MarkedPassage(
        passage.label, passage.is_code, [(line, marks.get(number, "")) for number, line in lines]
    )
