"""Each fault sits in the middle exercise, and must cost that one alone. Every runaway here is bounded."""

import json
import os
import textwrap

import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import FULL, RIGHT, Classroom, cell, position, processes_with

SLEEP = f"299.{os.getpid()}"
SPIN = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"
# These have a course of their own, so that no other fault has to be caught before a short time is up.
ENDLESS = {
    "loop": SPIN,
    "loop-in-c": "sum(range(10**10))",
    "ignores-interrupts": f"import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n{SPIN}",
    "catches-the-interrupt": f"try: exec({SPIN!r})\nexcept BaseException: pass",
    "stops-itself": "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)",
    "prints-for-ever": "for _ in range(10**9): print('again and again')",
}
FAULTS = {
    "os-exit": ("import os\nos._exit(0)", "ended the interpreter"),
    "exit": ("exit()", "ended the interpreter"),
    "crash": ("import ctypes\nctypes.string_at(0)", "Segmentation fault"),
    "kills-its-group": ("import os\nos.killpg(0, 9)", "ended the interpreter"),
    "memory": ("global hoard\nhoard = []\nfor _ in range(60): hoard.append(bytearray(10**7))", "200 MiB"),
    "shared-memory": (
        "import mmap, time\nm = mmap.mmap(-1, 4 * 10**8)\n"
        "for _ in range(400): m.write(bytes(10**6))\ntime.sleep(50)",
        "200 MiB",
    ),
    "processes": (
        f"import subprocess, time\nfor _ in range(40): subprocess.Popen(['sleep', '{SLEEP}'])\n"
        "time.sleep(50)",
        "12 processes",
    ),
    "disk": ("for n in range(12): open(f'fill{n}', 'wb').write(bytes(4 * 10**6))", "20 MiB of files"),
    "deep-folders": ("import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')", "MiB of files"),
    "large-file": ("open('big', 'wb').write(bytes(12 * 10**6))", "OSError"),
    "input": ("input('x? ')", "nobody is there to type"),
    "closes-everything": ("import os\nos.closerange(0, 999)", "stopped"),
    "garbles-the-channel": (
        "import os\nfor fd in range(3, 40):\n"
        "    try: os.write(fd, b'\\0\\0\\0\\2{]')\n    except OSError: pass",
        "stopped",
    ),
}
HARMLESS = {
    "warning": "import warnings\nwarnings.warn('careful')",
    "huge-line": "print('x' * 30_000_000)",
    "newlines": "print('\\n' * 5_000_000)",
    "displays": "from IPython.display import HTML\nfor _ in range(200): display(HTML('y' * 100_000))",
    "odd-displays": "display({'text/plain': 5, 'text/html': '\\ud800', 'a/b': [[1]]}, raw=True)",
    "daemon": f"import subprocess\nsubprocess.Popen(['sleep', '{SLEEP}'], start_new_session=True)",
    "fork": "import os\nos.fork()",
    "magics": "%time y = 1\nnames = !ls\nassert 'data.txt' in names\n!echo a | cat >&2",
    "files": "import shutil, helper\nshutil.copy2('data.txt', 'b')\nassert open('b').read() == helper.WORD",
    "pool": "import multiprocessing as mp\nwith mp.Pool(2) as p: assert p.map(abs, [-1]) == [1]",
    "manager": "import multiprocessing as mp\nwith mp.Manager() as m: assert list(m.list([1])) == [1]",
    "reconfigures": "import sys\nsys.stdout.reconfigure(encoding='utf-8')\nprint('é')",
    "widgets": "import ipywidgets\ndisplay(ipywidgets.IntSlider())",
}


def inside_square(code):
    return f"def square(x):\n{textwrap.indent(code, '    ')}\n    return x * x"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom.classic(
        tmp_path_factory.mktemp("faults") / "course",
        "c.Execute.timeout = 60",
        "c.Fairmark.memory_mb = 200",
        "c.Fairmark.max_processes = 12",
        "c.Fairmark.disk_mb = 20",
        "c.Fairmark.file_size_mb = 10",
    )
    (room.source.parent / "data.txt").write_text("hello")
    (room.source.parent / "helper.py").write_text("WORD = 'hello'")
    for name, code in {**{name: code for name, (code, _) in FAULTS.items()}, **HARMLESS}.items():
        room.hand_in(name, room.filled(square=inside_square(code)))
    room.hand_in("dies-defining", room.filled(square=f"{RIGHT['square']}\nimport os\nos._exit(1)"))
    room.hand_in("syntax", room.filled(square="def square(x)\n    return x * x"))
    room.hand_in("stderr", room.filled(square=inside_square("import os\nos.write(2, b'oops')")))
    room.hand_in("hides-errors", room.filled(square="get_ipython().showtraceback = lambda *a, **k: 0"))
    skipping = room.filled(square="square = abs")
    cell(skipping, "square-check").metadata.tags = ["skip-execution"]
    room.hand_in("skips", skipping)
    rich = room.filled()
    rich.cells[position(rich, "square") : position(rich, "square")] = [
        new_code_cell("import asyncio\nawait asyncio.sleep(0)\nprint('a')\ndisplay('b')\nprint('c')\n'd'"),
        new_code_cell("from IPython.display import clear_output\nprint('old')\nclear_output()\nprint('new')"),
        new_code_cell("display('old', display_id=True).update('new')"),
    ]
    room.hand_in("rich", rich)
    room.output = room.grade("--jobs", "3")
    return room


@pytest.fixture(scope="module")
def hurried(tmp_path_factory):
    room = Classroom.classic(tmp_path_factory.mktemp("endless") / "course", "c.Execute.timeout = 1")
    for name, code in ENDLESS.items():
        room.hand_in(name, room.filled(square=inside_square(code)))
    room.output = room.grade("--jobs", "3")
    return room


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_answer_costs_its_own_exercise(hurried, name):
    assert hurried.scores(name) == {**FULL, "square-check": 0}
    assert "1 second allowed" in hurried.cells(name)["square-check"]["message"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_costs_its_own_exercise(room, name):
    assert room.scores(name) == {**FULL, "square-check": 0}
    assert FAULTS[name][1] in room.cells(name)["square-check"]["message"]


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_things_cost_nothing(room, name):
    assert room.scores(name) == FULL, room.cells(name)["square-check"]["message"]
    assert (room.graded(name) / "sheet.ipynb").stat().st_size < 10**7
    assert room.graded_notebook(name).cells


@pytest.mark.parametrize("name", ["stderr", "hides-errors", "skips"])
def test_a_test_must_run_cleanly_to_its_end(room, name):
    assert room.scores(name) == {**FULL, "square-check": 0}


@pytest.mark.parametrize(("name", "cause"), [("dies-defining", "was stopped"), ("syntax", "SyntaxError")])
def test_a_missing_name_points_to_the_failed_cell(room, name, cause):
    assert room.scores(name) == {**FULL, "square-check": 0}
    message = room.cells(name)["square-check"]["message"]
    assert "`square` is missing because the cell `square`" in message
    assert cause in message


def test_stopped_cells_are_named_in_the_summary(hurried):
    assert "The cell `square-check` was stopped: it ran for more than" in hurried.output


def test_cut_output_says_so(room):
    assert "Output was cut" in json.dumps(cell(room.graded_notebook("displays"), "square-check").outputs)


def test_outputs_keep_their_order(room):
    notebook = room.graded_notebook("rich")
    cells = notebook.cells[position(notebook, "square") - 3 :][:3]
    shown = [[output.get("text") or output.data["text/plain"] for output in each.outputs] for each in cells]
    assert shown == [["a\n", "'b'", "c\n", "'d'"], ["new\n"], ["'new'"]]


def test_no_process_outlives_its_submission(room):
    assert processes_with(SLEEP) == []


def test_countless_slow_cells_end_with_the_notebooks_time(tmp_path):
    room = Classroom.classic(tmp_path, "c.Fairmark.notebook_timeout = 1")
    notebook = room.filled()
    notebook.cells[2:2] = [new_code_cell("import time; time.sleep(0.4)") for _ in range(50)]
    room.hand_in("slow", notebook)
    room.grade()
    assert (room.scores("slow"), room.result("slow")["status"]) == (FULL, "needs_review")
