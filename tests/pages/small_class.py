"""A small course and its class, with one student for each thing that the pages must show or hide."""

import subprocess

import nbformat
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fairmark.cli.main import main
from tests.classroom import NBGRADER

HIDDEN_TEST = "assert double(86420) == 172840"
MARK_SCHEME = "One point for citing distributivity."
ODD_ID = "student #3 é%41"

CONFIG = """
c = get_config()
c.CourseDirectory.course_id = "course"
c.Exchange.root = "exchange"
c.Fairmark.timezone = "Europe/Paris"
c.Fairmark.due_dates = {"hw": "2027-01-15 18:00"}
c.Fairmark.late_percent_per_day = 10
"""

GRADER = '''
from fairmark import Exercise

halve = Exercise(lambda x: x / 2, name="halve")

@halve.cases(points=3)
def odd_numbers(rng):
    """Halves odd numbers"""
    return 2 * int(rng.integers(1, 10**6)) + 1

@halve.mistake("rounded-down", "`//` drops the remainder.")
def rounded_down(x):
    return x // 2
'''

RIGHT = {
    "double": "def double(x):\n    return 2 * x",
    "halve": "def halve(x):\n    return x / 2",
    "proof": r"$$\frac{2a + 2b}{2} = a + b" + " + 0" * 60 + "$$",
}

# Prints the test that calls it, once a later cell asks, and warns and fails with paths in the text.
SNOOPING = """
import inspect, json, warnings
seen = []
def double(x):
    seen.extend(inspect.getframeinfo(inspect.currentframe().f_back, 20).code_context)
    return 2 * x if x < 100 else 0
print(json.__file__)
json.loads("{")
"""

ACTIVE = (
    "<script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"
    "<img src='http://127.0.0.1:{port}/a.png'><iframe src='http://127.0.0.1:{port}/'></iframe>"
    "<link rel=stylesheet href='http://127.0.0.1:{port}/a.css'><style>main {{ display: none }}</style>"
)
ACTIVE_SVG = (
    "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='9' onload='top.document.title = 1'>"
    "<script>top.document.title = 'ran'</script><image href='http://127.0.0.1:{port}/b.png'/></svg>"
)


def run(program, *arguments, cwd):
    command = [*(NBGRADER if program == "nbgrader" else [program]), *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=180, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def fairmark(root, *arguments):
    return CliRunner().invoke(main, [*arguments, "--course", str(root)], catch_exceptions=False)


def page_of(root, student):
    return root / "feedback" / student / "hw" / "sums.html"


def tagged(cell, name, **roles):
    flags = {"grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata.nbgrader = {**flags, "schema_version": 3, "grade_id": name, **roles}
    return cell


def coded_exercise(name, public, hidden, points):
    stub, body = RIGHT[name].split("\n")
    solution = f"{stub}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    test = f"{public}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return [
        new_markdown_cell(f"## Exercise: `{name}` ({points} points)\n\nFor any $x_1$."),
        tagged(new_code_cell(solution), name, solution=True),
        tagged(new_code_cell(test), f"{name}-check", grade=True, locked=True, points=points),
    ]


def write_source(root, *, judged):
    task = f"## Task\n\nDraw it.\n=== BEGIN MARK SCHEME ===\n{MARK_SCHEME}\n=== END MARK SCHEME ==="
    cells = [
        *([new_code_cell("from fairmark import selfcheck")] if judged else []),
        *coded_exercise("double", "assert double(1) == 2", HIDDEN_TEST, 2),
        *(
            coded_exercise("halve", 'selfcheck.check("halve")', 'selfcheck.judge("halve")', 3)
            if judged
            else []
        ),
        new_markdown_cell("## A proof"),
        tagged(new_markdown_cell("By distributivity."), "proof", solution=True, grade=True, points=4),
        tagged(new_markdown_cell(task), "drawing", task=True, locked=True, points=1),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    (root / "source" / "hw").mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), root / "source/hw/sums.ipynb")


def hand_in(root, student, answers, *, extra=(), without="", at="2027-01-15 12:00:00 UTC"):
    notebook = nbformat.read(root / "release/hw/sums.ipynb", 4)
    named = [(cell.metadata.get("nbgrader", {}).get("grade_id"), cell) for cell in notebook.cells]
    for name, cell in named:
        cell.source = answers.get(name, cell.source)
    notebook.cells = [*(cell for name, cell in named if name != without), *extra]
    folder = root / "submitted" / student / "hw"
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / "sums.ipynb")
    (folder / "timestamp.txt").write_text(at)
    (folder / "submission_secret.txt").write_text(f"secret of {student}")
    return folder / "sums.ipynb"


def hand_in_snooping(root, student, **answers):
    extra = [new_code_cell("print('I saw', ''.join(seen))\nseen")]
    hand_in(
        root, student, {**RIGHT, "double": SNOOPING, **answers}, extra=extra, at="2027-01-16 12:00:00 UTC"
    )


def hand_in_class(root, port):
    rounded, cubed = "def halve(x):\n    return x // 2", "def halve(x):\n    return x ** 3"
    active, svg = ACTIVE.format(port=port), ACTIVE_SVG.format(port=port)
    display = f"from IPython.display import *\ndisplay(HTML({active!r}), SVG({svg!r}))\nprint('wide' * 99)"
    hand_in(root, "student-01", RIGHT)
    hand_in_snooping(root, "student-02", halve=rounded)
    raising = f"def double(x):\n    raise ValueError({active!r})"
    hostile = {"double": raising, "halve": rounded, "proof": f"Trust me. {'long' * 99} {active}"}
    hand_in(root, ODD_ID, hostile, extra=[new_code_cell(display)])
    hand_in(root, "student-04", RIGHT).write_text('{"cells": [')
    hand_in(root, "student-05", {**RIGHT, "halve": cubed}, without="double-check")
    hand_in(root, "student-06", {**RIGHT, "halve": "def halve(x):\n    return x * x * x"})
    hand_in(root, "student-07", {})
