"""Finding each of an assignment's notebooks among the submitted files, by content."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from rapidfuzz import fuzz, process

from fairmark.basics.errors import Unreadable
from fairmark.course.students import folded
from fairmark.grading.restore.rebuild import Repair
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.notebook.notebook_file import StudentNotebook, read_notebook

MAX_CANDIDATES = 50
_SURE = 0.5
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


def find_notebooks(blueprints: list[Blueprint], files: dict[str, Path]) -> dict[str, Found]:
    expected = {f"{blueprint.name}.ipynb" for blueprint in blueprints}
    names = sorted(
        filter(_may_be_notebook, files), key=lambda name: (name not in expected, ".ipynb" not in name)
    )
    candidates: dict[str, list[_Candidate]] = {blueprint.name: [] for blueprint in blueprints}
    problems = {}
    for name in names[:MAX_CANDIDATES]:
        try:
            if ".ipynb" in name.lower() or _starts_like_json(files[name]):
                notebook = read_notebook(files[name])
                blueprint, likeness = _best_fit(name, notebook, blueprints)
                work = frozenset(code_text.plain(cell.source) for cell in notebook.cells) - blueprint.texts
                candidates[blueprint.name].append(_Candidate(name, notebook, likeness, work))
        except Unreadable as problem:
            if ".ipynb" in name.lower():
                problems[name] = f"{name} {problem}."
    found = {b.name: _choose(b, candidates[b.name], problems) for b in blueprints}
    if not problems and not any(each.notebook for each in found.values()):
        exports = [name for name in files if name.lower().endswith(_EXPORTS)][:5]
        problems[""] = "No notebook was handed in" + (f", only {', '.join(exports)}." if exports else ".")
    for name, each in found.items():
        if each.notebook is None:
            others = [text for file, text in problems.items() if file not in expected]
            each.problem = problems.get(f"{name}.ipynb") or " ".join(others[:3])
    if not any(each.notebook for each in found.values()):
        for name, each in found.items():
            each.problem = each.problem or f"{name}.ipynb was not handed in."
    return found


def _may_be_notebook(name: str) -> bool:
    path = PurePosixPath(name.lower())
    if ".ipynb" in path.name:
        return not path.name.endswith(_EXPORTS)
    return path.suffix in ("", ".json", ".txt")


def _starts_like_json(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2048)
    return b"{" in start[:16] and any(key in start for key in (b'"cells"', b'"nbformat"', b'"metadata"'))


def _named_for(name: str, blueprint: Blueprint) -> bool:
    return folded(PurePosixPath(name).name) == folded(f"{blueprint.name}.ipynb")


def _best_fit(name: str, notebook: StudentNotebook, blueprints: list[Blueprint]) -> tuple[Blueprint, float]:
    def rank(fit: tuple[Blueprint, float, float]) -> tuple[float, float]:
        blueprint, likeness, text = fit
        return likeness + text + 0.5 * _named_for(name, blueprint), text

    blueprint, likeness, _ = max(((b, *_likeness(notebook, b)) for b in blueprints), key=rank)
    tags = {cell.tag for cell in notebook.cells} - {""}
    foreign = len(tags - set(blueprint.named)) > 2 * len(tags & set(blueprint.named))
    if likeness >= _SURE or (likeness > 0 and not foreign and _holds_an_answer(notebook, blueprint)):
        return blueprint, likeness
    if not any(cell.source.strip() for cell in notebook.cells):
        raise Unreadable("is empty")
    raise Unreadable("is not this assignment's notebook: it seems to belong to another")


def _likeness(notebook: StudentNotebook, blueprint: Blueprint) -> tuple[float, float]:
    """How surely this is the blueprint's notebook, from 0 to 1, and the share of its text that is there."""
    texts = {code_text.plain(cell.source) for cell in notebook.cells}
    given = [
        original for original in blueprint.cells if original.role != "answer" and original.public.strip()
    ]
    text = _share([not texts.isdisjoint(original.texts) for original in given])
    tags = {cell.tag for cell in notebook.cells} - {""}
    released = [name for name, original in blueprint.named.items() if not original.added_later]
    tagged = _share([name in tags for name in released])
    if tagged >= _SURE and not text and len(given) >= 3:
        # Assignments often share ids such as q1. With none of the text either, it is in doubt.
        openings = [text[:300] for text in texts]
        close = (
            process.extractOne(s.public[:300], openings, scorer=fuzz.ratio, score_cutoff=80) for s in given
        )
        return (tagged if any(close) else _SURE / 2), text
    if max(text, tagged) >= _SURE:
        return max(text, tagged), text
    bound = {name for cell in notebook.cells for name in code_text.names_bound(cell.source)}
    answers = _share(
        [bool(original.answer_names & bound) for original in blueprint.cells if original.answer_names]
    )
    return max(text, tagged, answers), text


def _holds_an_answer(notebook: StudentNotebook, blueprint: Blueprint) -> bool:
    """Whether a notebook that is little like the blueprint has some of its answers, and few of another's."""
    tags = {cell.tag for cell in notebook.cells}
    wanted = {name for original in blueprint.cells for name in original.function_names}
    defined = {name for cell in notebook.cells for name in code_text.functions_defined(cell.source)}
    tagged = any(original.role == "answer" and original.name in tags for original in blueprint.cells)
    return tagged or 0 < len(defined) <= 3 * len(defined & wanted)


def _share(facts: list[bool]) -> float:
    return sum(facts) / len(facts) if facts else 0.0


def _choose(blueprint: Blueprint, candidates: list[_Candidate], problems: dict[str, str]) -> Found:
    if not candidates:
        return Found()
    expected = f"{blueprint.name}.ipynb"
    sure = [each for each in candidates if each.likeness >= _SURE] or candidates
    rivals = [each for each in sure if each.work] or sure  # an untouched release is no rival
    best = max(rivals, key=lambda each: (each.file == expected, len(each.work), each.file))
    found = Found(best.file, best.notebook)
    if others := [each.file for each in rivals if each.work != best.work]:
        text = (
            f"Several notebooks could be {expected}. {best.file} was graded, and not {', '.join(others[:5])}."
        )
        found.repairs.append(Repair(text, guess=True))
    elif best.file != expected:
        found.repairs.append(Repair(f"{best.file} was graded as {expected}, going by its content."))
    if best.file != expected and expected in problems:
        found.repairs.append(Repair(problems[expected], guess=True))
    if best.likeness < _SURE:
        found.repairs.append(
            Repair(f"{best.file} has little in common with the released notebook.", guess=True)
        )
    return found
