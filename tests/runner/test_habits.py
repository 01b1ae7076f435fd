"""Right code that a kernel on the student's machine, or Colab, would run."""

import sys

import pytest
from nbformat.v4 import new_code_cell

from fairmark.runner.inside.colab_habits import local_path
from tests.classroom import Classroom, answer, check, marked
from tests.runner.test_sandbox import FORBID

TESTS = {
    "capture": "%%capture shown\n!echo hi",
    "captured": "assert shown.stdout == 'hi\\r\\n'",
    "tar": "!mkdir a b; echo 1 > a/f; tar --owner=7 --group=7 -cf a.tar a; tar xf a.tar -C b\n"
    "assert _exit_code == 0 and open('b/a/f').read() == '1\\n'",
    "tmp": "import os\nopen('/tmp/notes.txt', 'w').write('a')\nos.chmod('/tmp/notes.txt', 0o600)\n"
    "os.utime('/tmp/notes.txt')\nassert open('/tmp/notes.txt').read() == 'a'",
    "replace": "import os, tempfile\nos.replace(tempfile.mkstemp()[1], 'kept')\nos.truncate('kept', 3)",
    "logging": "import logging\nlogging.warning('careful')\nlogging.getLogger('mine').error('again')",
    "pool": "import multiprocessing\ndef twice(x): return 2 * x\n"
    "with multiprocessing.Pool(2) as pool: assert pool.map(twice, [1]) == [2]",
    "pip": "import subprocess, sys\n"
    "subprocess.run([sys.executable, '-m', 'pip', 'install', '-qU', 'numpy'], check=True);",
    "colab": "from google.colab import drive, files\nimport google.colab.output\n"
    "drive.mount('/content/drive')\n"
    "assert files.upload()['data.csv'] == b'7'",
    "content": "name = 'data.csv'\nfor path in ('/content/data.csv', f'/content/{name}', "
    "'/content/drive/MyDrive/week 1/data.csv'):\n    assert open(path).read() == '7'\n"
    "!cp /content/data.csv /content/copy.csv\nassert open('copy.csv').read() == '7'",
    "wide-table": "import pandas as pd\nassert '...' not in str(pd.DataFrame([['long text'] * 20]))",
    "not-colab": "try:\n    import google.colab\n    found = True\nexcept ImportError:\n    found = False\n"
    "assert not found and '/con' + 'tent/a' == '/content/a'",
}


def course(root, tests, *settings):
    cells = [check(f"{name}-check", 1, source) for name, source in tests.items()]
    room = Classroom.classic(root, *settings, cells=cells, release=False)
    (room.source.parent / "data.csv").write_text("7")
    room.run("release", "hw", "--skip-audit")
    room.hand_in("s01", room.filled({}))
    return room


def test_each_habit_earns_its_mark(tmp_path):
    room = course(tmp_path, TESTS)
    room.grade()
    assert {name: cell["message"] for name, cell in room.cells("s01").items() if cell["score"] != 1} == {}


def test_a_refusal_of_ours_is_announced_and_flagged(tmp_path):
    tests = {"tmp": TESTS["tmp"], "uses": "assert written == 1", "wrong": "assert 1 == 2"}
    room = course(tmp_path, tests)
    notebook = room.filled({})
    notebook.cells.insert(0, new_code_cell(f"written = open('{tmp_path}/outside', 'w').write('a')"))
    room.hand_in("s01", notebook)
    assert "no user namespaces" in room.shell(*FORBID, "unshare", "fairmark", "grade", "hw")
    assert room.scores("s01") == {"tmp-check": None, "uses-check": None, "wrong-check": 0}
    assert room.result("s01")["status"] == "needs_review"


def test_a_numpy_number_is_a_score(tmp_path):
    source = "import numpy as np\nnp.sum([f(1) == 2, f(3) == 6])"
    room = Classroom.classic(tmp_path, cells=[answer("f", "return 2 * x"), check("f-check", 2, source)])
    for name, body in {"right": "2 * x", "half": "x + 1", "none": "0"}.items():
        room.hand_in(name, room.filled({"f": f"def f(x):\n    return {body}"}))
    room.grade()
    assert [room.scores(name)["f-check"] for name in ("right", "half", "none")] == [2, 1, 0]


def test_a_hand_marked_answer_beside_its_stub_awaits_the_marker(tmp_path):
    by_hand = [
        marked(new_code_cell, name, "print('the solution')", grade=True, solution=True, points=2)
        for name in ("first", "second", "third")
    ]
    room = Classroom.classic(tmp_path, cells=by_hand)
    notebook = room.filled({})
    notebook.cells[2:2] = [new_code_cell("print('my answer')"), new_code_cell("")]
    room.hand_in("s01", notebook)
    room.grade()
    assert [cell["score"] for cell in room.cells("s01").values()] == [0, None, 0]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/content", ""),
        ("/content/", "/"),
        ("/content/out/new.csv", "/out/new.csv"),
        ("/content/drive/My Drive/course/data/a.csv", "/data/a.csv"),
        ("/content/drive/MyDrive/course/new.png", "/new.png"),
        ("/content/drive/MyDrive/course/", "/"),
    ],
)
def test_where_a_colab_path_leads(tmp_path, path, expected):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.csv").touch()
    assert local_path(path, str(tmp_path)) == f"{tmp_path}{expected}"


OLD_KERNEL = """
import os, select, socket, sys, tempfile
from pathlib import Path
from fairmark.runner.policy import Policy
from fairmark.runner.sandbox import landlock
from fairmark.runner.sandbox.broker import Broker
from fairmark.runner.sandbox.confine import Sandbox
landlock.version = lambda: 1
scratch, outside = sys.argv[1:]
sandbox = Sandbox(Policy())
ours, theirs = socket.socketpair()
if (pid := os.fork()) == 0:
    os.chdir(scratch)
    socket.send_fds(theirs, [b"+"], [sandbox.enter(scratch, os.getppid())])
    os.makedirs("a/b")
    os.replace(tempfile.mkstemp(dir="a")[1], "a/b/kept")
    os.truncate("a/b/kept", 3)
    os.symlink(outside, "link")
    for attempt in ("truncate(outside, 0)", "truncate('link', 0)", "replace('a/b/kept', outside)",
                    "replace(outside, 'a/taken')"):
        try:
            eval("os." + attempt)
        except OSError:
            pass
    os._exit(0)
broker = Broker(socket.recv_fds(ours, 1, 1)[1][0], Path(scratch), {pid}, print)
while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
    if select.select([broker.listener], [], [], 0.05)[0]:
        broker.serve()
sys.exit(ended[1] != 0)
"""


def test_moving_and_truncating_on_the_first_landlock(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "outside").write_text("whole")
    Classroom(tmp_path).shell(sys.executable, "-c", OLD_KERNEL, tmp_path / "scratch", tmp_path / "outside")
    assert (tmp_path / "scratch/a/b/kept").stat().st_size == 3
    assert (tmp_path / "outside").read_text() == "whole"


def test_allowed_data_may_be_a_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "big.csv").write_text("7")
    room = course(tmp_path / "course", {"data": "assert open('../../../data/big.csv').read() == '7'"})
    (room.root / "data").symlink_to(tmp_path / "elsewhere")
    room.configure("c.Fairmark.allow_paths = ['data']")
    room.grade()
    assert room.scores("s01") == {"data-check": 1}
