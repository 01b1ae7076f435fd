"""Finding each of an assignment's notebooks among the submitted files, by content.

Each file that reads as a notebook becomes a candidate for the one blueprint that it fits best, or else a
problem to report. Each blueprint then chooses among its candidates.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rapidfuzz import fuzz, process

from fairmark.basics.errors import Unreadable
from fairmark.course.students import folded
from fairmark.grading.restore.rebuild import Repair
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import StudentNotebook, read_notebook

MAX_CANDIDATES = 50
_SURE = 0.5  # the likeness from which a notebook is taken to be the blueprint's
_RIGHT_NAME_BONUS = 0.5
_OPENING = 300  # the characters of two cells that are compared, where none is the same
_OPENINGS_ALIKE = 80  # percent
_FILES_SHOWN = 5
_PROBLEMS_SHOWN = 3
_EXPORTS = (".html", ".pdf", ".py", ".zip", ".docx")


@dataclass
class Found:
    file: str = ""
    notebook: StudentNotebook | None = None
    repairs: list[Repair] = field(default_factory=list)
    problem: str = ""  # why nothing could be read; empty if the notebook is simply absent


@dataclass
class _Candidate:
    file: str
    notebook: StudentNotebook
    likeness: float
    work: frozenset[str]  # the texts of the cells that are not the instructor's


class _Fit(NamedTuple):
    blueprint: Blueprint
    likeness: float  # how surely a notebook is the blueprint's, from 0 to 1
    text: float  # the share of the blueprint's text that is there


def find_notebooks(blueprints: list[Blueprint], files: dict[str, Path]) -> dict[str, Found]:
    expected = {f"{blueprint.name}.ipynb" for blueprint in blueprints}
    names = [name for name in files if _may_be_notebook(name)]
    names.sort(key=lambda name: (name not in expected, ".ipynb" not in name))
    candidates: dict[str, list[_Candidate]] = {blueprint.name: [] for blueprint in blueprints}
    problems = {}  # by file
    for name in names[:MAX_CANDIDATES]:
        named_as_notebook = ".ipynb" in name.lower()
        if not named_as_notebook and not _starts_like_json(files[name]):
            continue
        try:
            notebook = read_notebook(files[name])
            fit = _best_fit(name, notebook, blueprints)
        except Unreadable as problem:
            if named_as_notebook:
                problems[name] = f"{name} {problem}."
            continue
        work = _texts(notebook) - fit.blueprint.texts
        candidates[fit.blueprint.name].append(_Candidate(name, notebook, fit.likeness, work))
    chosen = {
        blueprint.name: _choose(blueprint, candidates[blueprint.name], problems) for blueprint in blueprints
    }
    _explain_missing(chosen, problems, files)
    return chosen


def _explain_missing(chosen: dict[str, Found], problems: dict[str, str], files: dict[str, Path]) -> None:
    """Set the `problem` of each notebook that was not found, unless it is simply absent beside others."""
    expected = {f"{name}.ipynb" for name in chosen}
    other_problems = [text for file, text in problems.items() if file not in expected]
    none_found = not any(found.notebook for found in chosen.values())
    for name, found in chosen.items():
        if found.notebook is not None:
            continue
        if f"{name}.ipynb" in problems:
            found.problem = problems[f"{name}.ipynb"]
        elif other_problems:
            found.problem = " ".join(other_problems[:_PROBLEMS_SHOWN])
        elif none_found and problems:
            found.problem = f"{name}.ipynb was not handed in."
        elif none_found:
            found.problem = _no_notebook(files)


def _no_notebook(files: dict[str, Path]) -> str:
    exports = [name for name in files if name.lower().endswith(_EXPORTS)]
    if exports:
        return f"No notebook was handed in, only {', '.join(exports[:_FILES_SHOWN])}."
    return "No notebook was handed in."


def _may_be_notebook(name: str) -> bool:
    path = PurePosixPath(name.lower())
    if ".ipynb" in path.name:
        return not path.name.endswith(_EXPORTS)
    return path.suffix in ("", ".json", ".txt")


def _starts_like_json(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2048)
    if b"{" not in start[:16]:
        return False
    return any(key in start for key in (b'"cells"', b'"nbformat"', b'"metadata"'))


def _texts(notebook: StudentNotebook) -> frozenset[str]:
    return frozenset(code_text.plain(cell.source) for cell in notebook.cells)


def _tags(notebook: StudentNotebook) -> set[str]:
    return {cell.tag for cell in notebook.cells} - {""}


def _named_for(name: str, blueprint: Blueprint) -> bool:
    return folded(PurePosixPath(name).name) == folded(f"{blueprint.name}.ipynb")


def _best_fit(name: str, notebook: StudentNotebook, blueprints: list[Blueprint]) -> _Fit:
    """Raises `Unreadable` if even the best is too poor."""

    def rank(fit: _Fit) -> tuple[float, float]:
        bonus = _RIGHT_NAME_BONUS if _named_for(name, fit.blueprint) else 0
        return fit.likeness + fit.text + bonus, fit.text

    best = max((_fit(notebook, blueprint) for blueprint in blueprints), key=rank)
    if best.likeness >= _SURE:
        return best
    tags = _tags(notebook)
    known_tags = set(best.blueprint.named)
    foreign = len(tags - known_tags) > 2 * len(tags & known_tags)
    if best.likeness > 0 and not foreign and _holds_an_answer(notebook, best.blueprint):
        return best
    if not any(cell.source.strip() for cell in notebook.cells):
        raise Unreadable("is empty")
    raise Unreadable("is not this assignment's notebook: it seems to belong to another")


def _fit(notebook: StudentNotebook, blueprint: Blueprint) -> _Fit:
    """The likeness is the share of the blueprint's text or tags that is there, or else of its answers."""
    texts = _texts(notebook)
    not_answers = [original for original in blueprint.cells if original.role != "answer"]
    given = [original for original in not_answers if original.public.strip()]
    text = _share([not texts.isdisjoint(original.texts) for original in given])
    tags = _tags(notebook)
    released = [name for name, original in blueprint.named.items() if not original.added_later]
    tagged = _share([name in tags for name in released])

    likeness = max(text, tagged)
    if tagged >= _SURE and not text and len(given) >= 3:
        # Assignments often share ids such as q1. With none of the text either, it is in doubt.
        if not _any_opens_alike(texts, given):
            likeness = _SURE / 2
    elif likeness < _SURE:
        likeness = max(likeness, _share_of_answers(notebook, blueprint))
    return _Fit(blueprint, likeness, text)


def _any_opens_alike(texts: frozenset[str], originals: list[InstructorCell]) -> bool:
    openings = [text[:_OPENING] for text in texts]
    return any(
        process.extractOne(
            original.public[:_OPENING], openings, scorer=fuzz.ratio, score_cutoff=_OPENINGS_ALIKE
        )
        for original in originals
    )


def _share_of_answers(notebook: StudentNotebook, blueprint: Blueprint) -> float:
    bound = {name for cell in notebook.cells for name in code_text.names_bound(cell.source)}
    answers = [original for original in blueprint.cells if original.answer_names]
    return _share([bool(original.answer_names & bound) for original in answers])


def _holds_an_answer(notebook: StudentNotebook, blueprint: Blueprint) -> bool:
    """Whether a notebook that is little like the blueprint has some of its answers, and few of another's."""
    tags = {cell.tag for cell in notebook.cells}
    if any(original.name in tags for original in blueprint.cells if original.role == "answer"):
        return True
    wanted = {name for original in blueprint.cells for name in original.function_names}
    defined = {name for cell in notebook.cells for name in code_text.functions_defined(cell.source)}
    return 0 < len(defined) <= 3 * len(defined & wanted)


def _share(facts: list[bool]) -> float:
    return facts.count(True) / len(facts) if facts else 0.0


def _choose(blueprint: Blueprint, candidates: list[_Candidate], problems: dict[str, str]) -> Found:
    if not candidates:
        return Found()
    expected = f"{blueprint.name}.ipynb"
    rivals = _rivals(candidates)
    best = max(rivals, key=lambda rival: (rival.file == expected, len(rival.work), rival.file))
    repairs = []
    others = [rival.file for rival in rivals if rival.work != best.work]
    if others:
        shown = ", ".join(others[:_FILES_SHOWN])
        text = f"Several notebooks could be {expected}. {best.file} was graded, and not {shown}."
        repairs.append(Repair(text, guess=True))
    elif best.file != expected:
        repairs.append(Repair(f"{best.file} was graded as {expected}, going by its content."))
    if best.file != expected and expected in problems:
        repairs.append(Repair(problems[expected], guess=True))
    if best.likeness < _SURE:
        repairs.append(Repair(f"{best.file} has little in common with the released notebook.", guess=True))
    return Found(best.file, best.notebook, repairs)


def _rivals(candidates: list[_Candidate]) -> list[_Candidate]:
    """A doubtful candidate is no rival to a sure one, nor an untouched release to one that was worked in."""
    sure = [candidate for candidate in candidates if candidate.likeness >= _SURE]
    rivals = sure or candidates
    worked_in = [candidate for candidate in rivals if candidate.work]
    return worked_in or rivals
