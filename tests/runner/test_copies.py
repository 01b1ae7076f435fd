"""Judging leaves no trace, and right answers do not notice where they are judged."""

import os

import pytest

from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.student import Student
from fairmark.checks.results import Where
from fairmark.runner.student_process import StudentProcess
from tests.classroom import processes_with
from tests.runner.sessions import printed, sessions

SECRET = "scored-input"
SLEEP = f"298.{os.getpid()}"
# What is set up, what `f(x)` does, how a later cell would read it, and whether a fork is enough.
HIDING_PLACES = {
    "list": ("seen = []", "seen.append(x)", "seen", True),
    "new-file": ("", "os.makedirs('a/b'); open('a/b/' + x, 'w').close()", "list(os.walk('.'))", True),
    "home": ("", "open(os.path.expanduser('~/' + x), 'w').close()", "os.listdir(os.environ['HOME'])", True),
    "old-file": (
        "open('log', 'w').write('-' * 12)",
        "open('log', 'w').write(x)",
        "open('log').read()",
        False,
    ),
    "open-file": ("log = open('log', 'a+')", "log.write(x); log.flush()", "log.seek(0), log.read()", False),
    "temporary-file": (
        "import tempfile; t = tempfile.TemporaryFile()",
        "t.write(x.encode()); t.flush()",
        "t.seek(0), t.read()",
        False,
    ),
    "prints": (
        "import logging; logging.basicConfig()",
        "os.write(1, x.encode()); logging.error(x); display(x)",
        "",
        True,
    ),
    "late-thread": (
        "import threading; seen = []",
        "threading.Timer(0, seen.append, [x]).start()",
        "seen",
        True,
    ),
    "thread-pool": (
        "from concurrent.futures import ThreadPoolExecutor as T\nseen = []; pool = T(); pool.submit(int)",
        "pool.submit(seen.append, x).result()",
        "seen",
        False,
    ),
    "mapping": ("import mmap; m = mmap.mmap(-1, 12)", "m.write(x.encode())", "m[:]", True),
    "large-mapping": ("import mmap; m = mmap.mmap(-1, 2**21)", "m.write(x.encode())", "m[:99]", False),
    "pipe": ("r, w = os.pipe(); os.write(w, b'-')", "os.write(w, x.encode())", "os.read(r, 99)", False),
    "manager": (
        "import multiprocessing; seen = multiprocessing.Manager().list()",
        "seen.append(x)",
        "list(seen)",
        False,
    ),
    "child": (
        "import subprocess",
        f"subprocess.Popen(['sleep', '{SLEEP}'], start_new_session=True)",
        "",
        True,
    ),
}


@pytest.fixture(scope="module")
def start():
    with sessions(cell_seconds=1) as start:
        yield start


def judge(session, *args):
    student = Student(session.connect([]))
    outcome = student.call("f", args, {})
    student.finish()
    return outcome


def assert_no_trace(session, name):
    setup, keep, read, cheap = HIDING_PLACES[name]
    printed(session, f"import os\n{setup}\ndef f(x):\n    {keep}\n    return len(x)")
    for _ in range(2):
        assert judge(session, SECRET).value == len(SECRET)
    assert session.copies_are_cheap == cheap
    later = session.run(f"print({read})")
    assert later.completed
    assert SECRET not in str(later.outputs)
    assert processes_with(SLEEP) == []


@pytest.mark.parametrize("name", HIDING_PLACES)
def test_a_scored_input_cannot_be_kept(start, name):
    with start() as session:
        assert_no_trace(session, name)


def test_nor_in_shared_memory_of_its_own(start):
    with start() as session:
        if not session.run("import os; os.listdir('/dev/shm')").completed:
            pytest.skip("there are no user namespaces here")
        session.run("def f(x): open('/dev/shm/' + x, 'w').close()")
        assert not judge(session, SECRET).raised
        assert printed(session, "print(os.listdir('/dev/shm'))") == "[]"


@pytest.mark.parametrize("options", [{"runner": "kernel"}, {"sandbox": False}], ids=str)
def test_other_ways_of_running_leave_none_either(options):
    with sessions(**options) as start, start() as session:
        for name in ("list", "prints", "new-file", "child"):
            assert_no_trace(session, name)
        with session.copy() as copy:
            assert printed(copy, "seen = 5; print(seen)") == "5"
            assert copy.run("seen").outputs[0]["data"] == {"text/plain": "5"}
        assert_no_trace(session, "thread-pool")


def test_a_copy_starts_where_the_process_is_and_does_not_move_it(start):
    with start(files={"lines": b"abc"}) as session:
        session.run("import random; file = open('lines', 'rb', 0); file.read(1)")
        session.run("def f(): return [file.read(1).decode(), random.random(), random.Random().random()]")
        first = judge(session).value
        assert judge(session).value == first
        assert printed(session, "print(f()[:2])") == str(["b", first[1]])


@pytest.mark.parametrize(
    ("body", "cause"), [("os._exit(3)", "exit status 3"), ("for _ in range(10**9): pass", "1 second allowed")]
)
def test_a_crash_or_a_time_out_costs_no_replay(start, body, cause):
    with start() as session:
        pid = printed(session, f"import os\ndef f():\n    {body}\nprint(os.getpid())")
        with pytest.raises(Stopped, match=cause):
            judge(session)
        assert printed(session, "print(os.getpid())") == pid


def test_edited_cells_run_in_a_copy_under_its_own_limit(start):
    with start() as session:
        session.run("def f(): return 1")
        with session.copy(seconds=0.2) as copy:
            copy.run("def f(): return 2")
            assert judge(copy).value == 2
            assert "0.2 seconds" in copy.run("import time; time.sleep(60)").stopped
            assert copy.run("assert f() == 2").completed
            copy.run("exit()")
            assert not copy.alive
            assert copy.run("1").stopped
        assert judge(session).value == 1


@pytest.mark.parametrize("runner", ["fork", "kernel"])
def test_the_line_at_fault_is_reported_and_a_cell_can_be_recorded(runner):
    with sessions(runner, cell_seconds=0.5) as start, start() as session:
        session.run("import time\ndef f(x):\n    x = 1 / x\n    time.sleep(60)\nprint('hi')", record="a")
        assert session.run("f(0)").where == Where("", 3, "raised", "x = 1 / x")
        assert session.run("f(1)").where == Where("", 4, "stopped", "time.sleep(60)")
        with pytest.raises(Stopped) as stopped:
            judge(session, 1)
        assert stopped.value.where == Where("", 4, "stopped", "time.sleep(60)")
        recorded = "from fairmark.checks.observe.recording import recorded; print(recorded('a', 'printed'))"
        assert printed(session, recorded) == "hi"


def test_a_large_value_crosses(start):
    with start() as session:
        session.run("f = len")
        assert judge(session, "x" * 20_000_000).value == 20_000_000


def test_memory_that_is_shared_after_an_earlier_copy_is_noticed(start):
    with start() as session:
        printed(session, "import mmap\ndef f(x): return 1")
        judge(session, SECRET)
        printed(session, "kept = mmap.mmap(-1, 99)\ndef f(x): kept.write(x.encode())")
        assert not judge(session, SECRET).raised
        assert SECRET not in printed(session, "print(kept[:])")


def test_reading_variables_needs_no_copy(start, monkeypatch):
    with start() as session:
        printed(session, "numbers = [1, 2]")
        monkeypatch.delattr(StudentProcess, "fork")
        for finished in (True, False):
            student = Student(session.connect([]))
            assert student.get("numbers") == [1, 2]
            if finished:
                student.finish()
            assert printed(session, "print(numbers)") == "[1, 2]"


@pytest.mark.parametrize("obstacle", ["", "import os; pipe = os.pipe()"])
def test_an_object_that_was_read_is_used_only_in_a_copy(start, obstacle):
    with start() as session:
        printed(session, f"class Box:\n    def put(self, x): kept.append(x); return len(kept)\n{obstacle}")
        printed(session, "kept, other, box = [], object(), Box()")
        student = Student(session.connect([]), for_test=True)
        _, box = student.get("other"), student.get("box")
        assert [box.put(SECRET), box.put(SECRET)] == [1, 2]
        student.finish()
        assert printed(session, "print(kept)") == "[]"


def test_a_read_that_never_ends_costs_only_its_own_check(start):
    with start() as session:
        printed(session, "class Endless:\n    def __array__(self, *_, **__):\n        while True: pass")
        printed(session, "import numpy; value, n = Endless(), 5")
        student = Student(session.connect([]))
        with pytest.raises(Stopped, match="1 second"):
            student.read("value", as_data=True)
        assert printed(session, "print(n)") == "5"


def test_a_link_that_the_notebook_has_moved_past_is_over(start):
    with start() as session:
        stale = Student(session.connect([]))
        printed(session, "def f(x): return x")
        with pytest.raises(Stopped, match="over"):
            stale.call("f", (SECRET,), {})
