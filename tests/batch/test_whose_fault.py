"""A zero needs the student's own fault, and a shortcut must prove itself."""

import json

import pytest
from nbformat.v4 import new_code_cell

from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks
from tests.classroom import FULL, RIGHT, Classroom, answer, check, marked
from tests.grading.judged.courses import SETUP, course, judged, right_answers, solved
from tests.runner.test_sandbox import FORBID


def states(room):
    students = load_marks(Course.open(room.root), "hw").students
    return {each.id: each.total if each.final else each.state for each in students}


def with_library(tmp_path, monkeypatch, cells):
    """A course whose notebooks also find modules in the folder that is returned."""
    (packages := tmp_path / "packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(packages))
    settings = 'c.Fairmark.allow_env = ["PYTHONPATH"]', f"c.Fairmark.allow_paths = [{str(packages)!r}]"
    return Classroom.classic(tmp_path / "course", *settings, cells=cells), packages


def install(packages, name, version, text):
    for old in packages.glob(f"{name}-*.dist-info"):
        old.rmdir()
    (packages / f"{name}-{version}.dist-info").mkdir()
    (packages / f"{name}.py").write_text(text)


def test_a_package_that_the_machine_lacks_holds_the_marks_until_it_is_installed(tmp_path, monkeypatch):
    cells = [answer("double", "return 2 * x"), check("double-check", 1, "assert double(1) == 2")]
    room, packages = with_library(tmp_path, monkeypatch, cells)
    room.hand_in("above", room.filled({"double": "import plotkit\ndef double(x):\n    return 2 * x"}))
    room.hand_in("inside", room.filled({"double": "def double(x):\n    import plotkit\n    return 2 * x"}))
    room.hand_in("unneeded", room.filled({"double": "def double(x):\n    return 2 * x\nimport plotkit"}))
    room.hand_in("wrong", room.filled({"double": "def double(x):\n    return x"}))
    guarded = "try:\n    import plotkit as kit\nexcept ImportError:\n    pass\n"
    room.hand_in("caught", room.filled({"double": f"{guarded}def double(x):\n    return kit and 2 * x"}))
    room.hand_in("typo", room.filled({"double": f"{guarded}def double(x):\n    return 2 * y"}))
    assert "3 submissions: Its import of `plotkit` failed on the grading machine" in room.grade()
    settled = {"unneeded": 1, "wrong": 0, "typo": 0}
    assert states(room) == settled | dict.fromkeys(["above", "inside", "caught"], "needs_review")
    install(packages, "plotkit", "1.0", "")
    assert "(a change to the installed packages)" in room.grade()
    assert states(room) == settled | {"above": 1, "inside": 1, "caught": 1}


@pytest.mark.parametrize(
    "answer",
    [
        "try:\n    import plotkit\nexcept ImportError:\n    plotkit = None\nroot = lambda x: plotkit.sqrt(x)",
        "try:\n    from math import gone\nexcept Exception:\n    gone = abs\nroot = lambda x: gone(x)",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    from plotkit import *",
        "def root(x):\n    try:\n        import plotkit\n    except ImportError:\n        return 0\n"
        "    return plotkit.sqrt(x)",
    ],
    ids=["None", "another version", "suppressed", "in a function"],
)
def test_a_failed_import_is_held_however_it_is_caught(classic, answer):
    classic.hand_in("s01", classic.filled(root=answer))
    assert "failed on the grading machine" in classic.grade()
    assert states(classic) == {"s01": "needs_review"}


def test_a_guarded_import_that_works_or_is_the_instructors_holds_nothing(tmp_path):
    given = "try:\n    import plotkit\nexcept ImportError:\n    plotkit = None\nprint(plotkit)"
    cells = [new_code_cell(given), answer("double", "return 2 * x"), check("t", 1, "assert double(1) == 2")]
    room = Classroom.classic(tmp_path / "course", cells=cells)
    wrong = "try:\n    import math\nexcept ImportError:\n    math = None\ndouble = lambda x: math.sqrt(x)"
    room.hand_in("s01", room.filled({"double": wrong}))
    room.grade()
    assert states(room) == {"s01": 0}


def test_data_that_was_not_handed_in_is_held_and_a_file_that_an_answer_fails_to_write_is_not(tmp_path):
    cells = [answer("write", "open('out.txt', 'w').close()"), check("t", 1, "write(1); open('out.txt')")]
    room = Classroom.classic(tmp_path / "course", cells=cells)
    room.hand_in("data", room.filled({"write": "open('mine.csv')\nsave = lambda x: open('out.txt', 'w')"}))
    room.hand_in("wrong", room.filled({"write": "write = abs"}))
    assert "It needs `mine.csv`, which was not handed in." in room.grade()
    assert states(room) == {"data": "needs_review", "wrong": 0}


@pytest.mark.parametrize("line", ["%run mine.py", "exec(open('mine.py').read())"])
def test_code_in_a_file_that_was_not_handed_in_is_held(classic, line):
    classic.hand_in("s01", classic.filled(root=line))
    assert "1 submission: It needs `mine.py`, which was not handed in." in classic.grade()
    assert states(classic) == {"s01": "needs_review"}


def test_a_missing_package_in_a_judged_cell_is_held_and_tells_nothing_hidden(tmp_path):
    test = judged("double-check", 1, "same_as_solution(double(1))", "same_as_solution(double(98765))")
    room = course(tmp_path / "course", [SETUP, solved("double", "def double(x):\n    return 2 * x"), test])
    room.run("release", "hw", "--skip-audit")
    room.hand_in("public", room.filled({"double": "def double(x):\n    import plotkit\n    return 2 * x"}))
    room.hand_in(
        "hidden", room.filled({"double": "def double(x):\n    return __import__(f'm{x}') if x > 1 else 2"})
    )
    room.grade()
    assert states(room) == {"hidden": "needs_review", "public": "needs_review"}
    assert "98765" not in json.dumps(room.result("hidden"))


def test_an_upgraded_library_leads_to_a_regrade(tmp_path, monkeypatch):
    setup = marked(new_code_cell, "setup", "import scales", locked=True)
    cells = [setup, answer("double", "return 2 * x"), check("double-check", 1, "assert double(1) == 2")]
    room, packages = with_library(tmp_path, monkeypatch, cells)
    install(packages, "scales", "1.0", "TWO = 3")
    room.hand_in("s01", room.filled({"double": "def double(x):\n    return scales.TWO * x"}))
    room.grade()
    assert "1 unchanged" in room.grade()
    install(packages, "scales", "1.1", "TWO = 2.0")
    assert "s01  double-check: 0 -> 1  (a change to the installed packages)" in room.grade()


def test_a_limit_of_the_machines_is_held_with_its_cause_and_tried_again(classic):
    classic.configure("c.Fairmark.memory_mb = 4096")
    classic.hand_in(
        "large", classic.filled(root=f"import mmap\nmmap.mmap(-1, 3 * 2**30).close()\n{RIGHT['root']}")
    )
    classic.hand_in("wrong", classic.filled(root="def root(x):\n    assert 0, 'Allocate the memory first'"))
    said = classic.shell("bash", "-c", "ulimit -v 2000000; exec fairmark grade hw")
    assert (
        "1 submission: The grading machine's `ulimit -v` is 1,953 MiB, too little for c.Fairmark.memory_mb"
        in said
    )
    assert states(classic)["large"] == "needs_review" and classic.scores("wrong")["root-check"] == 0
    assert "Graded 1 in" in classic.grade()
    assert classic.scores("large") == FULL


def test_a_limit_of_the_machines_is_known_in_any_librarys_words(classic):
    classic.configure("c.Fairmark.memory_mb = 4096")
    classic.hand_in("s01", classic.filled(root="raise RuntimeError('memory allocation of 9 bytes failed')"))
    assert "`ulimit -v`" in classic.shell("bash", "-c", "ulimit -v 2000000; exec fairmark grade hw")
    assert states(classic) == {"s01": "needs_review"}


def test_a_full_disk_is_not_the_students_fault(classic):
    # As the system says it. A real disk cannot be filled without rights that a test may lack.
    full = "import errno, os\nraise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))"
    classic.hand_in("s01", classic.filled(root=f"{full}\n{RIGHT['root']}"))
    assert "1 submission: The grader's disk was full" in classic.grade()
    assert states(classic) == {"s01": "needs_review"}


def test_an_answer_that_may_be_in_another_file_awaits_a_person(classic):
    without = {name: {key: text for key, text in RIGHT.items() if key != name} for name in ("essay", "root")}
    classic.hand_in("blank", classic.filled(without["essay"]))
    for student, missing, name, content in [
        ("photo", "essay", "IMG_0042.JPG", b"\xff\xd8\xff"),
        ("slides", "essay", "proof.pptx", b"PK"),
        ("script", "root", "answers.py", RIGHT["root"].encode()),
        ("unrelated", "root", "plots.py", b"def draw(): pass"),
    ]:
        classic.hand_in(student, classic.filled(without[missing]))
        classic.hand_in(student, content, name)
    assert (
        "1 submission: An answer cell is untouched, and the answer may be in answers.py." in classic.grade()
    )
    assert states(classic) == {
        **{"blank": 7, "photo": "awaiting_marker", "slides": "awaiting_marker"},
        **{"script": "needs_review", "unrelated": "awaiting_marker"},
    }
    assert classic.scores("unrelated")["root-check"] == 0


SPOILT_BY_SHARING = {
    "a cycle": (
        "import gc, weakref\nclass Node: pass\nnode = Node()\nnode.me = node\n"
        "watch = weakref.ref(node)\ndel node",
        "gc.collect()\nassert watch() is None",
    ),
    "a folder's time": (
        "import os\nos.mkdir('old')\nos.utime('old', (1000, 1000))",
        "assert os.stat('old').st_mtime == 1000",
    ),
    "a log": (
        "import logging\nlog = logging.getLogger('run')\n"
        "log.addHandler(logging.FileHandler('run.log', delay=True))",
        "log.error('seen')\nassert open('run.log').read() == 'seen\\n'",
    ),
}


@pytest.mark.parametrize("kind", ["classic", "judged"])
@pytest.mark.parametrize("opening, test", SPOILT_BY_SHARING.values(), ids=SPOILT_BY_SHARING)
def test_opening_cells_are_shared_only_if_the_solution_fares_the_same(tmp_path, opening, test, kind):
    given = "def double(x):\n    return 2 * x"
    if kind == "classic":
        cells = [marked(new_code_cell, "setup", opening, locked=True), answer("double", "return 2 * x")]
        room = Classroom.classic(tmp_path / "course", cells=[*cells, check("double-check", 1, test)])
    else:
        checks = judged("double-check", 1, f"{test}\nsame_as_solution(double(1))")
        room = course(tmp_path / "course", [SETUP + opening, solved("double", given), checks])
        room.run("release", "hw", "--skip-audit")
    for student in ("s01", "s02"):
        room.hand_in(student, room.filled({"double": given}))
    room.grade()
    assert states(room) == {"s01": 1, "s02": 1}


def test_output_that_differs_in_every_run_does_not_stop_sharing(tmp_path):
    opening = marked(
        new_code_cell, "setup", "import os\nTOKEN = id(kept := object()), os.getppid()", locked=True
    )
    test = check("double-check", 1, "assert double(1) == 2")
    timed = marked(new_code_cell, "timed", "print(os.urandom(8))", locked=True)
    room = Classroom.classic(
        tmp_path / "course", cells=[opening, answer("double", "return 2 * x"), test, timed]
    )
    for student in ("s01", "s02"):
        room.hand_in(student, room.filled({"double": "print(TOKEN)\ndouble = lambda x: 2 * x"}))
    room.grade()
    first, second = (room.graded_notebook(student).cells[1].outputs for student in ("s01", "s02"))
    assert first == second != []


def test_grading_goes_on_where_a_process_may_not_adopt_orphans(classic):
    classic.hand_in("s01")
    classic.hand_in("s02", classic.filled(root=f"import os\nos.system('true')\n{RIGHT['root']}"))
    classic.shell(*FORBID, "subreaper", "fairmark", "grade", "hw")
    assert classic.scores("s01") == classic.scores("s02") == FULL


def test_a_notebook_that_imports_the_self_check_and_judges_nothing_is_released(tmp_path):
    room = course(tmp_path / "course", [SETUP, solved("double", "def double(x):\n    return 2 * x")])
    with room.editing_source() as source:
        source.cells.append(check("double-check", 1, "assert double(1) == 2"))
    room.run("release", "hw")
    room.shell("python", "-c", "import selfcheck", cwd=room.release.parent)
    room.hand_in("s01", room.filled(right_answers(room)))
    room.grade()
    assert states(room) == {"s01": 1}


def test_a_missing_module_of_the_instructors_own_is_not_taken_for_a_package(tmp_path):
    setup = marked(new_code_cell, "setup", "from knn import K", locked=True)
    cells = [setup, answer("double", "return K * x"), check("double-check", 1, "assert double(1) == 2")]
    said = Classroom.classic(tmp_path / "course", cells=cells, release=False).refusal("release", "hw")
    assert "put knn.py beside the notebook" in said and "pip install" not in said


def test_gradescopes_limits_are_checked_when_packing(tmp_path):
    setup = marked(new_code_cell, "setup", "table = bytearray(1100 * 2**20)", locked=True)
    cells = [setup, answer("size", "return len(table)"), check("size-check", 1, "assert size(0) > 0")]
    room = Classroom.classic(tmp_path / "course", cells=cells)
    pack = "pack", "hw", "--for", "gradescope", "--to", str(tmp_path / "grader.zip")
    assert "40 minutes at most" in room.run(*pack, "--minutes", "60", code=2)
    assert "It passes in 1536 MB: set that in Gradescope, and add --memory 1536" in room.refusal(*pack)
