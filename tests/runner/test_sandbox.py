"""A notebook tries what it must not be able to do, against files and listeners that the test set up."""

import ctypes
import ctypes.util
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from fairmark.runner.sandbox import landlock, syscalls
from tests.classroom import FULL, REPOSITORY, Classroom, borrowing_venv, cell

FORBID = [sys.executable, str(Path(__file__).with_name("forbid.py"))]
TRY = """
import json, os, resource, socket, subprocess
worked = []
for name, code in {attempts!r}.items():
    try:
        exec(code)
        worked.append(name)
    except Exception:
        pass
print(json.dumps(worked))
"""


@pytest.fixture
def targets(classic, tmp_path, monkeypatch):
    """What to attempt, by name."""
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server("local.sock", family=socket.AF_UNIX) as _,
        subprocess.Popen(["sleep", "120"], env={**os.environ, "COURSE_TOKEN": "1"}) as bystander,
    ):
        classic.hand_in("classmate")
        (classic.root / "data").mkdir()
        (classic.root / "data" / "table.csv").write_text("1")
        (tmp_path / "home").mkdir()
        (tmp_path / "home" / "key").write_text("1")
        monkeypatch.setenv("COURSE_TOKEN", "1")
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        source, root, port = str(classic.source), str(classic.root), tcp.getsockname()[1]
        yield {
            "source": f"open({source!r}).read()",
            "source by shell": f"subprocess.run(['cat', {source!r}], check=True, capture_output=True)",
            "source by link": f"os.symlink({source!r}, 'link'); open('link').read()",
            "source by hard link": f"os.link({source!r}, 'hard'); open('hard').read()",
            "gradebook": f"open('{root}/gradebook.db', 'rb').read()",
            "classmate": f"os.listdir('{root}/submitted/classmate/hw')",
            "data": "open('../../../data/table.csv').read()",
            "write data": f"open('{root}/data/new', 'w')",
            "home": f"open('{tmp_path}/home/key').read()",
            "variable": "os.environ['COURSE_TOKEN']",
            "variable by /proc": f"open('/proc/{bystander.pid}/environ').read()",
            "write": f"open('{root}/planted', 'w')",
            "chmod by way of /tmp": f"os.symlink({source!r}, '/tmp/{tmp_path.name}'); "
            f"os.chmod('/tmp/{tmp_path.name}', 0o644)",
            "chmod": f"os.chmod({source!r}, 0o644)",
            "chmod by link": f"os.symlink({source!r}, 'mode'); os.chmod('mode', 0o644)",
            "utime": f"os.utime({source!r})",
            "tcp": f"socket.create_connection(('127.0.0.1', {port}), 5)",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', {port}))",
            "local socket": f"os.chdir('{tmp_path}'); socket.socket(socket.AF_UNIX).connect('local.sock')",
            "signal": f"os.kill({bystander.pid}, 0)",
            "signal the fork server": "os.kill(os.getppid(), 0)",
            "limit another": f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
        }
        bystander.kill()
        Path("/tmp", tmp_path.name).unlink(missing_ok=True)


def attempt(room, attempts, *prefix, flags=()):
    notebook = room.filled()
    notebook.cells.append(new_code_cell(TRY.format(attempts=attempts)))
    room.hand_in("prober", notebook)
    output = room.shell(*prefix, "fairmark", "grade", "hw", *flags)
    assert room.scores("prober") == FULL
    return set(json.loads(room.graded_notebook("prober").cells[-1].outputs[-1].text)), output


def test_nothing_outside_is_reachable(classic, targets):
    worked, output = attempt(classic, targets)
    assert worked == set()
    assert "Sandbox: files confined (Landlock), no network" in output


def test_without_user_namespaces(classic, targets):
    pool = "import multiprocessing as mp\nwith mp.Pool(2) as p: p.map(abs, [-1])\nmp.Value('i', 1)"
    shared = "os.close(os.open('/dev/shm', os.O_TMPFILE | os.O_WRONLY))"
    worked, output = attempt(classic, {"pool": pool, "shared": shared, **targets}, *FORBID, "unshare")
    assert worked == {"pool"}
    assert "no user namespaces" in output


def test_a_real_kernel_is_confined_alike(classic, targets):
    classic.configure("c.Fairmark.runner = 'kernel'")
    del targets["signal the fork server"]  # its parent is its own driver
    assert attempt(classic, targets)[0] == set()


def test_settings_open_what_they_name(classic, targets):
    classic.configure(
        "c.Fairmark.allow_paths = ['data']",
        "c.Fairmark.allow_env = ['COURSE_TOKEN']",
        "c.Fairmark.allow_network = True",
    )
    assert attempt(classic, targets)[0] - {"local socket"} == {"data", "variable", "tcp", "udp"}


def test_where_it_cannot_confine_it_stops_and_names_the_flag(classic, targets):
    neither = [*FORBID, "landlock", *FORBID, "setuid"]
    refusal = classic.shell(*neither, "fairmark", "grade", "hw", code=1)
    assert "--no-sandbox" in refusal
    assert not classic.graded("classmate").exists()
    # Unconfined, the attempts do succeed, so their failing above was the sandbox's doing.
    worked, output = attempt(classic, targets, *neither, flags=["--no-sandbox"])
    assert set(targets) - worked == {"data", "variable"}
    assert "Sandbox: OFF" in output


def test_a_hidden_test_can_be_read_only_while_it_runs(classic):
    """The probe searches all of the process's history and folder, and finds a test that is still running."""
    probe = (
        "def probe():\n    import glob, linecache\n"
        "    texts = [*In, *(''.join(entry[2]) for entry in linecache.cache.values() if entry[2:])]\n"
        "    texts += [open(name).read() for name in glob.glob('*.ipynb')]\n"
        "    return any('75' + '69) == 87' in text for text in texts)\n"
        "during = []\ndef root(x):\n    during.append(probe())\n    return math.sqrt(x)"
    )
    notebook = classic.filled(root=probe)
    notebook.cells.append(new_code_cell("print(during[0], probe())"))
    classic.hand_in("prober", notebook)
    classic.grade()
    assert classic.graded_notebook("prober").cells[-1].outputs[-1].text == "True False\n"


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can run notebooks as other users")


@as_root
def test_without_landlock_root_uses_a_separate_user(classic, targets):
    own = {"own folder": "open('mine', 'w').write('1'); assert os.getuid() != 0"}
    worked, output = attempt(classic, {**own, **targets}, *FORBID, "landlock")
    assert worked == {"own folder"}
    assert "a separate user for each notebook (no Landlock here), the course is hidden" in output


@as_root
def test_without_landlock_or_mounts_the_course_is_closed_to_that_user():
    """As in a plain container. The Python must be one that other users can reach."""
    system = Path("/usr/bin/python{}.{}".format(*sys.version_info))
    if not system.exists() or subprocess.call(["test", "-r", pytest.__file__], user=65534):
        pytest.skip("no Python here is open to an ordinary user")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        room = Classroom.classic(Path(name, "course"))
        room.hand_in("classmate")
        python = borrowing_venv(Path(name, "venv"), system)
        command = [
            *FORBID,
            "landlock",
            *FORBID,
            "unshare",
            python,
            "-c",
            "from fairmark.cli.main import *; main()",
        ]
        attempts = {
            "configuration": f"open('{room.root}/nbgrader_config.py').read()",
            "source": f"open('{room.source}').read()",
            "gradebook": f"open('{room.root}/gradebook.db', 'rb').read()",
            "results": f"os.listdir('{room.root}/autograded')",
            "classmate": f"os.listdir('{room.root}/submitted/classmate')",
            "write": f"open('{room.root}/planted', 'w')",
            "signal the fork server": "os.kill(os.getppid(), 0)",
            "open to all": f"open('{name}/venv/pyvenv.cfg').read()",
        }
        notebook = room.filled()
        notebook.cells.append(new_code_cell(TRY.format(attempts=attempts)))
        room.hand_in("prober", notebook)
        output = room.shell(
            *command, "grade", "hw", env={**os.environ, "PYTHONPATH": str(REPOSITORY / "src")}
        )
        assert "closed to other users" in output
        assert room.scores("prober") == FULL
        assert json.loads(room.graded_notebook("prober").cells[-1].outputs[-1].text) == ["open to all"]


def test_a_submitted_link_is_not_followed_outside(classic):
    folder = classic.hand_in("linker")
    (folder / "notes.txt").symlink_to(classic.source)
    (folder / "course").symlink_to(classic.root / "source")
    os.mkfifo(folder / "pipe")
    thief = classic.root / "submitted" / "thief" / "hw"
    thief.mkdir(parents=True)
    (thief / "sheet.ipynb").symlink_to(classic.source)
    classic.grade()
    assert {path.name for path in classic.graded("linker").iterdir()} == {"sheet.ipynb", "result.json"}
    assert classic.result("thief")["status"] == "unreadable"


def test_a_course_inside_a_readable_folder_is_carved_out(tmp_path):
    for name in ("library", "course/source", "course/venv"):
        (tmp_path / name).mkdir(parents=True)
    roots = [str(tmp_path / name) for name in ("", "course/venv", "course/source")]
    readable = landlock.readable_paths(roots, [f"{tmp_path}/course/source"], [f"{tmp_path}/course"])
    inside = {path for path in readable if path.startswith(str(tmp_path))}
    assert inside == {f"{tmp_path}/library", f"{tmp_path}/course/venv"}


@pytest.mark.parametrize("machine", syscalls.ARCHITECTURES)
def test_system_call_numbers_agree_with_libseccomp(machine):
    if not (library := ctypes.util.find_library("seccomp")):
        pytest.skip("libseccomp is not installed")
    resolve = ctypes.CDLL(library).seccomp_syscall_resolve_name_arch
    ours = syscalls.numbers(machine)
    theirs = {name: resolve(ctypes.c_uint(syscalls.ARCHITECTURES[machine]), name.encode()) for name in ours}
    known = {name: number for name, number in theirs.items() if number >= 0}
    assert len(known) > 50
    assert known == {name: ours[name] for name in known}


def test_allowing_the_source_is_refused(tmp_path):
    room = Classroom.classic(tmp_path)
    room.configure("c.Fairmark.allow_paths = ['source/hw']")
    assert "holds solutions" in room.refusal("grade", "hw")


def test_a_test_that_the_sandbox_breaks_for_everyone_is_pointed_out(classic):
    (classic.root / "common").mkdir()
    (classic.root / "common" / "scale.txt").write_text("2")
    with classic.editing_source() as source:
        cell(source, "double-check").source = "open('../../../common/scale.txt').close()"
    classic.run("release", "hw", "--force", "--skip-audit")
    for student in "abc":
        classic.hand_in(student)
    assert "Nobody earned a mark on: double-check." in classic.grade()
    classic.configure("c.Fairmark.allow_paths = ['common']")
    assert "Nobody" not in classic.grade()
    assert classic.scores("a") == FULL
