"""Questions, answers and notebooks as HTML. Call these in the main thread, where their time is limited."""

from __future__ import annotations

from pathlib import Path

from flask import get_template_attribute
from markupsafe import Markup

from fairmark.basics.errors import Unreadable
from fairmark.basics.text import decode
from fairmark.course.results import Result, read_result
from fairmark.course.right_values import read_right_values, variant_key
from fairmark.gradebook.fixes import Fix
from fairmark.marking.answers import GradedNotebook
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.questions import Question, locate
from fairmark.notebook.notebook_file import SubmittedCell, read_notebook, surviving_cells
from fairmark.notebook.redaction import Redactor
from fairmark.pages.cells import LONGEST_TEXT, CellFormatter, has_plot
from fairmark.pages.graded import GradedCell, read_cells
from fairmark.pages.outline import without_heading
from fairmark.pages.pictures import LEFT_OUT, Pictures


def _macro(name: str, *arguments: object) -> Markup:
    return get_template_attribute("fragments.html", name)(*arguments)


def _formatter(opened: OpenAssignment, folder: Path) -> CellFormatter:
    return CellFormatter(folder, Redactor([], opened.course.root))  # nothing is secret from a marker


def question_html(opened: OpenAssignment, question: Question) -> Markup:
    show = _formatter(opened, opened.course.source(opened.name))
    section, work = question.section, question.work
    asked = section.question or [cell for cell in section.originals if cell.cell_type == "markdown"]
    text = [
        show.source(cell.cell_type, words, cell.attachments)
        for cell in asked
        if (words := without_heading(cell.public, section.heading))
    ]
    return _macro(
        "question",
        text,
        question.scheme and show.source("markdown", question.scheme),
        work and question.solution and show.source(work.cell_type, question.solution),
        not question.by_hand and show.source("code", question.cell.source),
    )


def answer_html(
    opened: OpenAssignment, question: Question, student: str, fix: Fix | None = None, *, brief: bool = False
) -> Markup:
    """`brief` gives only what the student wrote, for showing beside another answer."""
    folder = opened.course.autograded(student, opened.name)
    cells = read_cells(folder, question.place.notebook)
    if cells is None:
        return _macro("no_notebook")
    answer = GradedNotebook(question.outline, cells).answer(question)
    show = _formatter(opened, folder)
    if brief:
        return _macro("answer", answer, show, True, {})
    result = read_result(folder) or Result()
    results = result.notebooks.get(question.place.notebook, {})
    verdict = None if question.by_hand else results.get(question.place.cell)
    # Without a verdict of ours, as after stock nbgrader, the test's own output says what went wrong.
    context = [
        cell for cell in answer.context if has_plot(cell) or (cell.name == question.cell.name and not verdict)
    ]
    documents = len(opened.answers.documents(student)) if question.by_hand else 0
    where = fix or (verdict and verdict.where)
    lines = {where.cell: [where.line]} if where else {}
    work = _macro("answer", answer, show, False, lines)
    return (
        _variant_html(opened, question, result)
        + work
        + _macro("findings", verdict, fix, context, show, documents)
    )


def _variant_html(opened: OpenAssignment, question: Question, result: Result) -> Markup:
    """For a test, its own right values. A written answer may be about any of them."""
    notebook = question.place.notebook
    variant = result.variants.get(notebook)
    if variant is None:
        return Markup()
    by_test = read_right_values(opened.course, opened.name).get(variant_key(notebook, variant.number), {})
    right = [
        pair
        for test, pairs in by_test.items()
        if question.by_hand or test == question.place.cell
        for pair in pairs
    ]
    return _macro("variant", variant, right)


def notebook_html(opened: OpenAssignment, student: str, question: Question | None) -> Markup:
    """The graded notebooks, whole, with the question's own cell marked."""
    folder = opened.course.autograded(student, opened.name)
    outlines = {each.place.notebook: each.outline for each in ([question] if question else opened.questions)}
    parts = []
    for name, outline in outlines.items():
        cells = read_cells(folder, name) or []
        located = locate(outline, [(cell.name, cell.source) for cell in cells])
        wanted = question and (question.work or question.cell)
        styles = [
            "added" if original is None else "here" if original is wanted else original.role
            for _, original in located
        ]
        shown = [
            (cell, style)
            for cell, style in zip(cells, styles, strict=True)
            if cell.source.strip() or style == "here"
        ]
        title = f"{name}.ipynb" if len(outlines) > 1 else ""
        parts.append(
            _macro("notebook", title, shown, _formatter(opened, folder)) if cells else _macro("no_notebook")
        )
    return Markup().join(parts)


def file_html(opened: OpenAssignment, path: Path) -> Markup:
    """A file as it was handed in: a notebook with its saved outputs, a picture, or else its text."""
    show, problem = _formatter(opened, path.parent), ""
    if path.suffix.lower() == ".ipynb":
        try:
            read = read_notebook(path).cells
            cells = read_cells(path.parent, path.stem) or _without_outputs(read)
            return _macro("notebook", "", [(cell, "plain") for cell in cells], show)
        except Unreadable as error:
            problem = f"This file {error}."
        if cells := _without_outputs(surviving_cells(path)):
            notice = _macro("problem", f"{problem} These are its whole cells. Download it to see the rest.")
            return notice + _macro("notebook", "", [(cell, "plain") for cell in cells], show)
    if (picture := Pictures(path.parent, str).from_address(path.name, {})) != LEFT_OUT:
        return _macro("picture", picture)
    with path.open("rb") as file:
        text = decode(file.read(LONGEST_TEXT))[0]
    readable = "\0" not in text and not text.startswith("%PDF")
    return _macro(
        "text_file", problem, readable and show.source("raw", text), path.stat().st_size > LONGEST_TEXT
    )


def _without_outputs(cells: list[SubmittedCell]) -> list[GradedCell]:
    return [GradedCell(cell.cell_type, cell.source, {}, [], cell.attachments) for cell in cells]
