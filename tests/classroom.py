"""Small synthetic courses, driven as their users would drive them."""

import copy
import json
import shutil
import subprocess
import sys
import sysconfig
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import nbformat
import psutil
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook

from fairmark.cli.main import main
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.compiled import answered, solutions, with_id
from fairmark.notebook.variants import find_variants

REPOSITORY = Path(__file__).parents[1]
NBGRADER = [
    sys.executable,
    "-c",
    "from fairmark.nbcompat.quick_import import import_nbgrader; import_nbgrader()\n"
    "from nbgrader.apps.nbgraderapp import main; main()",
]
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}
RIGHT = {
    "double": "def double(x):\n    return SCALE * x",
    "square": "def square(x):\n    return x * x",
    "root": "def root(x):\n    return math.sqrt(x)",
    "essay": "Because it is its own inverse.",
}
FULL = {"double-check": 1.0, "square-check": 2.0, "root-check": 4.0}


def marked(make, name, source, **marking):
    flags = {"grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **flags, **marking}}
    return make(source, id=f"id-{name}", metadata=metadata)


def answer(name, body):
    source = f"def {name}(x):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    return marked(new_code_cell, name, source, solution=True)


def check(name, points, visible, hidden=""):
    source = visible + (f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS" if hidden else "")
    return marked(new_code_cell, name, source, grade=True, locked=True, points=points)


def classic_cells():
    def text(id, source):
        return new_markdown_cell(source, id=id)

    return [
        text("title", "# Small functions\n\nFill in each cell."),
        marked(new_code_cell, "setup", "import math\nSCALE = 2", locked=True),
        text("ask-double", "Write `double`, using the scale above."),
        answer("double", "return SCALE * x"),
        check("double-check", 1, "assert double(1) == 2", "assert double(1234) == 2468"),
        text("ask-square", "Now multiply a number by itself."),
        answer("square", "return x * x"),
        check("square-check", 2, "assert square(2) == 4", "assert square(-31) == 961"),
        text("ask-root", "Last, undo that with a root."),
        answer("root", "return math.sqrt(x)"),
        check("root-check", 4, "assert root(4) == 2", "assert root(7569) == 87"),
        text("ask-essay", "Why does negating twice change nothing?"),
        marked(new_markdown_cell, "essay", "Negation undoes itself.", grade=True, solution=True, points=3),
        text("end", "That is all for this week."),
    ]


def cell(notebook, name):
    return next(each for each in notebook.cells if grade_id(each) == name)


def position(notebook, name):
    return [grade_id(each) for each in notebook.cells].index(name)


class Classroom:
    def __init__(self, root, assignment="hw", notebook="sheet"):
        self.root, self.assignment, self.notebook = root, assignment, notebook

    @classmethod
    def classic(cls, root, *settings, cells=None, kernel=KERNEL, assignment="hw", release=True):
        room = cls(root, assignment)
        room.source.parent.mkdir(parents=True)
        room.configure("c = get_config()", *settings)
        nbformat.write(
            new_notebook(cells=cells or classic_cells(), metadata={"kernelspec": kernel}), room.source
        )
        if release:
            room.run("release", assignment, "--skip-audit")
        return room

    @classmethod
    def starter(cls, root, *settings):
        room = cls(root, "ps1", "spread")
        assert CliRunner().invoke(main, ["init", str(root)]).exit_code == 0
        # Its second assignment, which has graders, takes the place of the first.
        for folder in ("submitted", "source/ps1", "source/ps3"):
            shutil.rmtree(root / folder)
        (root / "source" / "ps2").rename(root / "source" / "ps1")
        room.configure(*settings)
        room.run("release", "ps1", "--skip-audit")
        return room

    @classmethod
    def logistic(cls, root, assignment):
        for name in ("source", "release", "graders", "reference"):
            shutil.copytree(REPOSITORY / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(REPOSITORY / "nbgrader_config.py", root)
        return cls(root, assignment, next((root / "source" / assignment).glob("*.ipynb")).stem)

    @property
    def source(self):
        return self.root / "source" / self.assignment / f"{self.notebook}.ipynb"

    @property
    def release(self):
        return self.root / "release" / self.assignment / f"{self.notebook}.ipynb"

    def configure(self, *lines):
        with (self.root / "nbgrader_config.py").open("a") as config:
            config.writelines(f"{line}\n" for line in lines)

    @contextmanager
    def editing_source(self):
        notebook = nbformat.read(self.source, 4)
        yield notebook
        nbformat.write(notebook, self.source)

    def solutions(self):
        return solutions(nbformat.read(self.source, 4).cells)

    def filled(self, answers=RIGHT, **changes):
        return answered(nbformat.read(self.release, 4), {**answers, **changes})

    def hand_in(self, student, content=None, name=None, timestamp=None, typed=None):
        """A notebook that asks for an id gets the student's own, unless another is `typed`."""
        folder = self.root / "submitted" / student / self.assignment
        path = folder / (name or f"{self.notebook}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        content = self.filled() if content is None else content
        if isinstance(content, nbformat.NotebookNode):
            variants = find_variants(str(each.get("source", "")) for each in content.get("cells", []))
            content = with_id(content, variants, student if typed is None else typed)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())
        if timestamp:
            (folder / "timestamp.txt").write_text(timestamp)
        return folder

    def run(self, *arguments, code=0):
        result = CliRunner().invoke(main, [*arguments, "--course", self.root], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def refusal(self, *arguments):
        """The one line that a command fails with."""
        (line,) = self.run(*arguments, code=1).splitlines()
        return line

    def grade(self, *flags):
        return self.run("grade", self.assignment, *flags)

    def start(self, *command, **options):
        return subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **{"cwd": self.root, **options},
        )

    def shell(self, *command, code=0, **options):
        process = self.start(*command, **options)
        output = finish(process)
        assert process.returncode == code, output
        return output

    def nbgrader(self, *arguments, **options):
        """nbgrader's own command, less the seconds of imports that it does not use."""
        return self.shell(*NBGRADER, *arguments, **options)

    def graded(self, student):
        return self.root / "autograded" / student / self.assignment

    def graded_notebook(self, student):
        notebook = nbformat.read(self.graded(student) / f"{self.notebook}.ipynb", 4)
        nbformat.validate(copy.deepcopy(notebook))
        return notebook

    def result(self, student):
        return json.loads((self.graded(student) / "result.json").read_text())

    def cells(self, student):
        return self.result(student)["notebooks"][self.notebook]

    def scores(self, student):
        """The tests' scores, on which the gradebook and result.json must agree."""
        reported = {name: each["score"] for name, each in self.cells(student).items()}
        assert reported == {name: score for (_, name), score in self.stored(student).items()}
        return {name: score for name, score in reported.items() if name.endswith("-check")}

    def stored(self, student):
        with self.gradebook() as book:
            notebooks = book.find_submission(self.assignment, student).notebooks
            return {(each.name, grade.name): grade.auto_score for each in notebooks for grade in each.grades}

    @contextmanager
    def gradebook(self, file="gradebook.db"):
        with warnings.catch_warnings(action="ignore"), Gradebook(f"sqlite:///{self.root / file}") as book:
            yield book
            book.db.commit()


def finish(process):
    try:
        return process.communicate(timeout=240)[0]
    finally:
        process.kill()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def running(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if alive(process)]


def processes_with(word):
    return running(p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or []))


def borrowing_venv(folder, python=sys.executable, without=()):
    """A new environment with this one's packages, less fairmark and those named. Returns its Python."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(name in entry.name for name in ("fairmark", *without)):
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"
