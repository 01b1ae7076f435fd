import os
import shutil
import socket

import pytest
from nbgrader.api import Gradebook
from playwright.sync_api import sync_playwright

from tests.pages.small_class import CONFIG, GRADER, fairmark, hand_in_class, run, write_source

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def listener():
    """Where the addresses in a student's HTML point. A request would wait here to be accepted."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="session")
def graded(tmp_path_factory, listener):
    """The class, graded and partly marked, with no pages written."""
    root = tmp_path_factory.mktemp("a course")
    (root / "nbgrader_config.py").write_text(CONFIG)
    (root / "graders").mkdir()
    (root / "graders" / "halve.py").write_text(GRADER)
    write_source(root, judged=True)
    run("fairmark", "release", "hw", cwd=root)
    hand_in_class(root, listener.getsockname()[1])
    run("fairmark", "grade", "hw", cwd=root)
    with Gradebook(f"sqlite:///{root}/gradebook.db", "course") as book:
        book.add_student("student-08")
        book.find_grade("proof", "sums", "hw", "student-01").manual_score = 3.5
        book.find_grade("drawing", "sums", "hw", "student-01").manual_score = 1
        book.find_comment("proof", "sums", "hw", "student-01").manual_comment = "Say why $2/2 = 1$."
        book.find_submission_notebook("sums", "hw", "student-06").flagged = True
        book.db.commit()
    return root


@pytest.fixture
def course(graded, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(graded, tmp_path / "course")


@pytest.fixture(scope="session")
def written(graded, tmp_path_factory):
    root = shutil.copytree(graded, tmp_path_factory.mktemp("written") / "course")
    for command in ("feedback", "report"):
        assert fairmark(root, command, "hw").exit_code == 0
    return root


@pytest.fixture(scope="module")
def browser():
    # Not for the session: Playwright's event loop would get in the way of other tests in the process.
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def phone(browser):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.set_default_timeout(20_000)
    yield page
    page.close()


pytest_plugins = ["tests.gradebook.graded_class"]
