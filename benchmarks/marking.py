"""`fairmark mark` with a large synthetic class, in a real browser: start-up, the next answer, and memory."""

from __future__ import annotations

import argparse
import copy
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import ENVIRONMENT, measure, prepare
from fairmark.nbcompat.quick_import import import_nbgrader
from scripts.course_copy import REPOSITORY, copy_course

ASSIGNMENT, QUESTION = "ps1", "proof"
# The page fetches the next answer while one is read. Every other answer gets this long, and the rest no time
# at all: their figure is for saving the mark and fetching the next answer as well.
READING_MS = 500
# A proof is one wording of each step, or none.
STEPS = [
    [
        r"With $y = 1$ the second term vanishes, so $\ell = -\ln \sigma(z) = \ln(1 + e^{-z})$.",
        r"Setting $y = 1$ leaves $\ell = -\ln p$, where $p = 1 / (1 + e^{-z})$.",
        r"For a positive example the loss is just $\ell(z) = \ln(1 + e^{-z})$.",
        r"We know that $\partial \ell / \partial z = p - y$, so put $y = 1$.",
    ],
    [
        "By the chain rule,\n\n" r"$$\frac{\partial \ell}{\partial z} = \frac{-e^{-z}}{1 + e^{-z}}.$$",
        "Differentiating,\n\n" r"$$\ell'(z) = -\frac{\sigma(z)(1 - \sigma(z))}{\sigma(z)}.$$",
        r"The derivative of $\ln u$ is $u' / u$, which gives $-e^{-z} / (1 + e^{-z})$.",
        r"Its derivative is $e^{-z} / (1 + e^{-z})$.",
        "",
    ],
    [
        r"Adding and subtracting 1 on top, this is $\frac{1}{1 + e^{-z}} - 1 = \sigma(z) - 1$.",
        r"That simplifies to $\sigma(z) - 1$.",
        r"So the constant is $-1$.",
        "",
    ],
    [
        r"As $\sigma(z) < 1$ it is always negative, so raising the score lowers the loss.",
        "It is negative, so the score should go up.",
        "The sign means that the loss grows with the score.",
        "",
    ],
    [
        *(rf"At $z = {z}$ it comes to about ${1 / (1 + 2.71828**-z) - 1:.2f}$." for z in range(-3, 4)),
        *[""] * 5,
    ],
]
# Resolves once the frame that shows another answer has been drawn.
TIME_NEXT = """async (keys) => {
    const work = document.querySelector(".work");
    const shown = new Promise((resolve) => new MutationObserver(resolve).observe(work, {childList: true}));
    const began = performance.now();
    for (const key of keys) document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    await shown;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - began;
}"""


def make_class(root: Path, size: int) -> None:
    """One partly wrong notebook is really graded. The class is copies of it, each with its own proof."""
    from nbgrader.api import Gradebook

    from fairmark.notebook.compiled import answered, solutions
    from scripts.synthetic_class import SUMMED

    copy_course(root)
    measure(root, "fairmark", "release", ASSIGNMENT, "--skip-audit", alone=False)
    (release,) = (root / "release" / ASSIGNMENT).glob("*.ipynb")
    right = solutions(nbformat.read(REPOSITORY / "source" / ASSIGNMENT / release.name, 4).cells)
    stub = solutions(nbformat.read(release, 4).cells)[QUESTION]
    first = "synthetic-00000"
    (handed_in := root / "submitted" / first / ASSIGNMENT).mkdir(parents=True)
    nbformat.write(answered(nbformat.read(release, 4), right | SUMMED), handed_in / release.name)
    measure(root, "fairmark", "grade", ASSIGNMENT, alone=False)

    graded = root / "autograded" / first / ASSIGNMENT
    notebooks = {"submitted": nbformat.read(handed_in / release.name, 4)}
    notebooks["autograded"] = nbformat.read(graded / release.name, 4)
    result = json.loads((graded / "result.json").read_text()) | {"fingerprint": ""}
    rng, students = random.Random(0), [f"synthetic-{number:05}" for number in range(1, size)]
    for student in students:
        proof = stub if rng.random() < 0.05 else "\n\n".join(filter(None, map(rng.choice, STEPS)))
        for step, notebook in notebooks.items():
            cells = [copy.copy(cell) for cell in notebook.cells]
            next(
                c for c in cells if c.metadata.get("nbgrader", {}).get("grade_id") == QUESTION
            ).source = proof
            (folder := root / step / student / ASSIGNMENT).mkdir(parents=True)
            (folder / release.name).write_text(json.dumps({**notebook, "cells": cells}))
        (folder / "result.json").write_text(json.dumps(result))
    with Gradebook(f"sqlite:///{root}/gradebook.db") as book:
        _enrol(book, first, students)
    print(f"{size} students; a graded notebook is {(graded / release.name).stat().st_size / 1e3:.0f} kB")


def _enrol(book: Any, first: str, students: list[str]) -> None:
    """In one transaction. `add_submission` would commit for each student."""
    from nbgrader import api

    model = book.find_submission(ASSIGNMENT, first)
    (work,) = model.notebooks
    grades = [(grade.cell_id, grade.auto_score, grade.needs_manual_grade) for grade in work.grades]
    comments = [comment.cell_id for comment in work.comments]
    for student in students:
        submission = api.SubmittedAssignment(
            assignment_id=model.assignment_id, student=api.Student(id=student)
        )
        notebook = api.SubmittedNotebook(assignment=submission, notebook_id=work.notebook_id)
        notebook.grades = [api.Grade(cell_id=id, auto_score=s, needs_manual_grade=n) for id, s, n in grades]
        notebook.comments = [api.Comment(cell_id=id) for id in comments]
        book.db.add(submission)
    book.db.commit()


def mark(root: Path, page: Page, answers: int) -> None:
    command = ["fairmark", "mark", ASSIGNMENT, "--no-browser", "--port", "0"]
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stdout or () if (found := re.search(r"http://\S+", line))
            )
            print(f"Address printed    {time.perf_counter() - began:6.2f} s")
            page.goto(address)
            page.get_by_role("button", name="marking").click()
            page.locator(".open-answer").wait_for()
            process = psutil.Process(server.pid)
            cpu = sum(process.cpu_times()[:2])
            print(f"First answer shown {time.perf_counter() - began:6.2f} s (CPU {cpu:.2f} s; target 5 s)")
            after_save, at_once = [], []
            for number in range(answers):
                if page.locator(".end").count():
                    break
                if number % 2:
                    at_once.append(page.evaluate(TIME_NEXT, ["1", "Enter"]))
                else:
                    page.wait_for_timeout(READING_MS)
                    page.keyboard.press("f")
                    page.locator("#saving[data-state=saved]").wait_for()
                    after_save.append(page.evaluate(TIME_NEXT, ["Enter"]))
            each = 1000 * (sum(process.cpu_times()[:2]) - cpu) / (len(after_save) + len(at_once))
            _report("Next answer", after_save, "target 100 ms")
            _report("With no pause", at_once, f"server CPU {each:.0f} ms")
            began = time.perf_counter()
            page.keyboard.press("t")
            page.locator(".entries").wait_for()
            print(f"Needs a person     {time.perf_counter() - began:6.2f} s")
            peak = (
                int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
            )
            print(f"Peak memory        {peak:6.0f} MB (target 300 MB)")
        finally:
            server.kill()


def _report(name: str, times: list[float], remark: str) -> None:
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    spread = f"95% within {high:.0f}, slowest {max(times):.0f}, of {len(times)}"
    print(f"{name:18} {statistics.median(times):6.0f} ms median ({spread}; {remark})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=200, help="how many answers or groups to mark")
    options = parser.parse_args()
    import_nbgrader()
    prepare()
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        make_class(Path(temporary), options.students)
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        mark(Path(temporary), browser.new_page(viewport={"width": 1366, "height": 768}), options.answers)
