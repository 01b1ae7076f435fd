"""Opening cells that are run once give what they would give if run afresh for each student."""

import re
import sys
import time
from contextlib import ExitStack

import pytest

from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import ForkServers, new_scratch
from fairmark.runner.policy import Policy
from fairmark.runner.session import Session
from fairmark.runner.share_opening import OpeningPlan
from fairmark.runner.workspace import Workspace
from tests.runner.sessions import work

GIVEN = {
    "data.txt": b"given",
    "helper.py": b"import os\ndef beside(): return open(os.path.dirname(__file__) + '/data.txt').read()",
    "parts/one.py": b"ONE = 1",
    "parts/two.py": b"TWO = 2",
    "rooted.py": b"import pathlib\nHERE = pathlib.Path(__file__).parent",
}
IMPORTS = "import os, sys, time, random, numpy as np"
# The opening cell after IMPORTS, a later cell that would tell the two ways apart, and why it is not shared.
CASES = {
    "outputs": ("print('a'); display('b'); print('c', file=sys.stderr); 5", "_, Out, In[1:], len(_dh)", ""),
    "changed-state": ("data = [1]; big = np.zeros(9)", "data.append(2); big += 1; data, big", ""),
    "files": (
        "os.mkdir('d'); open('d/new', 'w').write('x'); os.remove('data.txt'); os.chmod('d/new', 0o600)",
        "open('d/new', 'a').write('y'); open('d/new').read(), sorted(os.listdir()), os.stat('d/new').st_mode",
        "",
    ),
    "home": (
        "open(os.path.expanduser('~/kept'), 'w').write('x')",
        "open(os.environ['HOME'] + '/kept').read()",
        "",
    ),
    "modules": (
        "import helper, parts.one",
        "import inspect, parts.two\n"
        "helper.beside(), inspect.getsource(helper.beside), os.path.dirname(helper.__file__) == os.getcwd()",
        "",
    ),
    "seeded": (
        "np.random.seed(1); random.seed(2); np.random.rand(); rng = np.random.default_rng(3)",
        "np.random.rand(), random.random(), rng.random(), np.random.default_rng().random()",
        "",
    ),
    "not-drawn-yet": (
        "x = np.random.RandomState(0).rand() + random.Random(1).random()",
        "np.random.rand(), random.random(), np.random.RandomState().rand()",
        "",
    ),
    "thread-state": (
        "import decimal, threading, signal, warnings\ndecimal.getcontext().prec = 3; np.seterr(all='raise')\n"
        "own = threading.local(); own.x = 1; signal.signal(signal.SIGUSR1, lambda *_: print('got'))\n"
        "os.environ['A'] = 'b'; warnings.simplefilter('error')",
        "signal.raise_signal(signal.SIGUSR1)\n"
        "decimal.Decimal(1) / 3, np.geterr(), own.x, os.system('echo $A'), warnings.filters[0]",
        "",
    ),
    "event-loop": (
        "import asyncio; loop = asyncio.get_running_loop(); task = loop.create_task(asyncio.sleep(0, 5))",
        "await task, await asyncio.to_thread(int), loop is asyncio.get_running_loop()",
        "",
    ),
    "clock-for-later": ("from time import time as now", "now is time.time, now", ""),
    "confined": (
        "def tried(step):\n    try: step()\n    except OSError: return 'refused'\n"
        "import socket; seen = tried(lambda: open({secret!r})), tried(socket.socket)",
        "assert seen == ('refused', 'refused') and tried(lambda: open({secret!r}))",
        "",
    ),
    "unseeded": ("x = np.random.rand()", "x", "without a seed"),
    "seeded-too-late": ("x = random.random(); random.seed(0)", "x", "without a seed"),
    "seeded-with-none": ("np.random.seed(None)", "np.random.rand()", "without a seed"),
    "new-generator": ("x = np.random.default_rng().random()", "x", "without a seed"),
    "new-plain-generator": ("x = random.Random().random()", "x", "without a seed"),
    "clock": ("began = time.time()", "began > {now}", "reads the clock"),
    "date": ("import datetime; began = datetime.datetime.now()", "began.timestamp() > {now}", "the clock"),
    "student-from-folder": ("who = os.getcwd().split('/')[-2]", "who", "full path"),
    "path-in-module": ("import rooted", "(rooted.HERE / 'data.txt').read_text()", "full path"),
    "temporary-folder": ("import tempfile; d = [tempfile.mkdtemp()]", "os.listdir(d[0])", "full path"),
    "open-file": ("file = open('data.txt', 'rb', 0)", "file.read(2)", "leaves data.txt open"),
    "log-file": ("log = open('log', 'w')", "log.write('x'); log.close(); open('log').read()", "leaves log"),
    "thread": (
        "from concurrent.futures import ThreadPoolExecutor as T; pool = T(1); pool.submit(int).result()",
        "pool.submit(int).result()",
        "thread",
    ),
    "mapping": ("import mmap; m = mmap.mmap(-1, 1)", "m[0] += 1; m[0]", ""),
    "lock": ("import multiprocessing; lock = multiprocessing.Lock()", "lock.acquire(False)", ""),
    "large-mapping": ("import mmap; m = mmap.mmap(-1, 2**21)", "m[0] += 1; m[0]", "shared between"),
    "command": ("names = !ls", "names", "another process"),
    "folder": ("os.chdir('parts')", "sorted(os.listdir())", "changes its folder"),
    "link": ("os.symlink('data.txt', 'link')", "open('link').read()", "link"),
    "display": ("shown = display(1, display_id='a')", "shown.update(2)", "later cell can update"),
    "raises": ("x = 1; 1 / 0", "x", "raises ZeroDivisionError"),
    "dies": ("os._exit(1)", "os.sep", "stopped"),
}
# An opening cell, a file of the student's own, and whether that keeps them from sharing it.
OWN_FILES = {
    "looked-for": ("x = os.path.exists('cache' + '.txt')", "cache.txt", True),
    "listed": ("import glob; x = glob.glob('*.csv')", "mine.csv", True),
    "optional-module": ("try: import extra as x; x = 1\nexcept ImportError: x = 0", "extra.py", True),
    "written-over": ("x = open('a' + 'b', 'a').tell()", "ab", True),
    "unrelated": ("x = open('data.txt').read()", "photo.png", False),
}
NAMED = ["NAME = ''\nTEAM = []", IMPORTS, "x = 5"]


class Course:
    def __init__(self, launchers, cells):
        self.launchers, self.cells = launchers, cells

    def run(self, name, student, sources, shared, files=()):
        """Each cell's run, and how many cells were skipped by sharing."""
        opening = self.launchers.openings[name] if shared else None
        own = {**dict.fromkeys(files, b"# own"), "sheet.ipynb": b"{}", **GIVEN}
        with (
            Workspace(self.launchers.scratch, f"autograded/{student}/hw", own, {}) as workspace,
            Session(self.launchers.by_kernel[""], workspace, student, opening) as session,
        ):
            runs = [session.run(source) for source in sources]
            assert runs[-1].completed, runs[-1]
            stage, _ = session._opening.leave()
            return re.sub(r"0x\w+", "", repr(runs)), stage.cells if stage else 0

    def compare(self, name, sources, files=()):
        skipped = set()
        for student in ("s01", "s02"):
            shared, count = self.run(name, student, sources, True, files)
            assert shared == self.run(name, student, sources, False, files)[0]
            skipped.add(count)
        return skipped.pop()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    secret = tmp_path_factory.mktemp("graders") / "key"
    secret.write_text("key")
    cells = {
        name: [IMPORTS, cell.replace("{secret!r}", repr(str(secret)))] for name, (cell, *_) in CASES.items()
    }
    cells |= {name: [IMPORTS, cell] for name, (cell, *_) in OWN_FILES.items()}
    cells |= {"named": NAMED, "name-used": [*NAMED, "y = len(NAME)"]}
    cells |= {"font": [f"file = open({sys.executable!r}, 'rb', 0)"]}
    cells |= {"slow": [IMPORTS, work(0.4), "x = 1"], "large": ["big = bytearray(150 * 2**20)"]}
    plans = {name: OpeningPlan("", each, "autograded/x/hw", GIVEN, {}) for name, each in cells.items()}
    policy = Policy(secret=[str(secret.parent)], memory_mb=200)
    with ExitStack() as stack:
        servers = ForkServers(
            new_scratch(), {"": find_interpreter("", "fork")}, policy, ["numpy.random"], plans
        )
        course = Course(stack.enter_context(servers).ready(), cells)
        course.words = {"{secret!r}": repr(str(secret)), "{now}": repr(time.time())}
        yield course


@pytest.mark.parametrize("name", CASES)
def test_sharing_cannot_be_seen(course, name):
    _, later, obstacle = CASES[name]
    for word, value in course.words.items():
        later = later.replace(word, value)
    found = course.launchers.openings[name].obstacle
    assert obstacle in found if obstacle else not found
    assert course.compare(name, [*course.cells[name], later]) == (1 if obstacle else 2)


@pytest.mark.parametrize("name", OWN_FILES)
def test_a_students_own_file_is_met_as_it_would_be(course, name):
    _, file, noticed = OWN_FILES[name]
    assert (course.compare(name, [*course.cells[name], "x"], [file]) < 2) == noticed


def test_everyone_may_fill_in_their_name(course):
    mine = ["NAME = 's01'  # me\nID = 7", *NAMED[1:]]
    assert course.compare("named", [*mine, "NAME, ID, 'TEAM' in dir(), In[1], _i1"]) == 3
    assert course.compare("name-used", [*mine, "y = len(NAME)", "y"]) == 0
    assert course.compare("named", ["NAME = str(1)", *NAMED[1:], "NAME"]) == 0


def test_a_line_added_below_a_slow_cell_still_skips_it(course):
    sources = [IMPORTS, work(0.4), "y = abs(2)", "x = 1", "print(x, y)"]
    runs, skipped = course.run("slow", "s01", sources, True)
    assert ("1 2" in runs, skipped) == (True, 2)


def test_each_student_has_their_own_place_in_a_librarys_open_file(course):
    assert course.compare("font", [*course.cells["font"], "file.read(4)"]) == 1


def test_shared_data_counts_against_each_students_memory(course):
    with pytest.raises(AssertionError, match="MemoryError"):
        course.run("large", "s01", [*course.cells["large"], "more = bytearray(100 * 2**20)"], True)
