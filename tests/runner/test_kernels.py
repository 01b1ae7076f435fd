import json
import sys

import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import FULL, Classroom, borrowing_venv, cell, check, marked

pytestmark = pytest.mark.thorough
SHELL_KERNEL = """
import subprocess
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel

class Shell(Kernel):
    implementation, implementation_version, banner = "sh", "1", ""
    language_info = {"name": "sh"}

    async def do_execute(self, code, silent, *args, **kwargs):
        done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
        self.send_response(self.iopub_socket, "stream", {"name": "stdout", "text": done.stdout})
        if done.returncode:
            return {"status": "error", "ename": "Failed", "evalue": "", "traceback": []}
        return {"status": "ok", "execution_count": 1, "payload": [], "user_expressions": {}}

IPKernelApp.launch_instance(kernel_class=Shell)
"""


@pytest.fixture
def install_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))

    def install(name, argv, language="python", **more):
        folder = tmp_path / "jupyter" / "kernels" / name
        folder.mkdir(parents=True)
        spec = {"display_name": name, "language": language}
        (folder / "kernel.json").write_text(
            json.dumps({**spec, **more, "argv": [*argv, "-f", "{connection_file}"]})
        )
        (folder / "kernel.py").write_text(SHELL_KERNEL)
        return {**spec, "name": name}

    return install


def test_the_kernelspec_chooses_the_python(tmp_path, install_kernel):
    other = tmp_path / "other"
    borrowing_venv(other)
    packages = next(other.glob("lib/*/site-packages"))
    (packages / "only_here.py").write_text("VALUE = 5")
    kernel = install_kernel(
        "other", [f"{other}/bin/python", "-m", "ipykernel_launcher"], env={"TERM_NAME": "x"}
    )
    cells = [
        check(
            "a-check",
            1,
            "import os, only_here\nassert (only_here.VALUE, os.environ['TERM_NAME']) == (5, 'x')",
        )
    ]
    room = Classroom.classic(tmp_path / "course", cells=cells, kernel=kernel)
    room.hand_in("s")
    room.grade()
    assert room.scores("s") == {"a-check": 1}


def test_another_language_runs_in_its_own_kernel(tmp_path, install_kernel):
    kernel = install_kernel("sh", [sys.executable, "{resource_dir}/kernel.py"], "sh")
    cells = [
        marked(new_code_cell, "a", "echo 4 > out", solution=True),
        check("a-check", 2, "test $(cat out) = 4"),
    ]
    room = Classroom.classic(
        tmp_path / "course", "c.ClearSolutions.code_stub = {'sh': 'false'}", cells=cells, kernel=kernel
    )
    room.hand_in("right", room.filled({"a": "echo 4 | tee out"}))
    room.hand_in("wrong", room.filled({"a": "echo 5 > out"}))
    room.grade()
    assert (room.scores("right"), room.scores("wrong")) == ({"a-check": 2}, {"a-check": 0})
    assert cell(room.graded_notebook("right"), "a").outputs[0].text == "4\n"


def test_a_kernel_that_cannot_be_judged_is_no_students_zero(tmp_path, install_kernel):
    install_kernel("sh", [sys.executable, "{resource_dir}/kernel.py"], "sh")
    room = Classroom.starter(tmp_path / "course", "c.Execute.kernel_name = 'sh'")
    room.hand_in("s")
    assert "need a kernel of Python 3.10" in room.run("grade", "ps1", code=1)
    assert not room.graded("s").exists()


def test_a_missing_kernel_is_the_graders_fault(tmp_path):
    room = Classroom.classic(tmp_path, kernel={"name": "absent", "language": "python", "display_name": ""})
    room.hand_in("s")
    assert "'absent', which is not installed" in room.refusal("grade", "hw")
    room.configure("c.Execute.kernel_name = 'python3'")
    room.grade()
    assert room.scores("s") == FULL


@pytest.mark.parametrize("runner", ["fresh", "kernel"])
def test_other_runners_judge_alike(tmp_path, runner):
    room = Classroom.starter(tmp_path, f"c.Fairmark.runner = {runner!r}")
    room.hand_in("s", room.filled(room.solutions(), mean="def mean(x):\n    import os\n    os._exit(1)"))
    room.grade()
    assert room.scores("s") == {"mean-check": 0, "variance-check": 3, "outlier-check": 1, "skewed-check": 1}


IDIOMS = {
    "cd": "%mkdir sub\n%cd sub\n%cd ..\nimport os\nassert os.path.isdir('sub')",
    "store": "x = 1\n%store x\ndel x\n%store -r x\nassert x == 1",
    "kernel-magics": "%autosave 0\n%clear",
    "detected": "import sys, rich.console\nassert 'ipykernel.zmqshell' in sys.modules\n"
    "assert rich.console.Console().is_jupyter",
    "task": "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 5))",
    "awaited": "assert await task == 5",
    "loop-is-running": "assert asyncio.get_event_loop().is_running()",
    "nested-run": "asyncio.run(asyncio.sleep(0))",
}


@pytest.mark.parametrize("runner", ["fork", "kernel"])
def test_our_shell_takes_the_idioms_that_a_kernel_does(tmp_path, runner):
    cells = [check(f"{name}-check", 1, source) for name, source in IDIOMS.items()]
    room = Classroom.classic(tmp_path, f"c.Fairmark.runner = {runner!r}", cells=cells)
    room.hand_in("s")
    room.grade()
    assert [name for name, score in room.scores("s").items() if score != 1] == ["nested-run-check"]


def test_forks_draw_their_own_random_numbers_and_plots(tmp_path):
    draw = "import numpy as np, matplotlib.pyplot as plt\nplt.plot([1])\nprint(np.random.rand())"
    room = Classroom.classic(tmp_path, cells=[check("a-check", 1, draw)])
    for student in "ab":
        room.hand_in(student)
    room.grade()
    first, second = (room.graded_notebook(student).cells[0].outputs for student in "ab")
    assert first[0].text != second[0].text
    assert "image/png" in first[1].data


def test_a_submission_that_breaks_its_kernel_does_not_stop_the_batch(classic):
    classic.configure("c.Fairmark.runner = 'kernel'")
    (classic.hand_in("breaker") / "ipykernel_launcher.py").write_text("raise SystemExit")
    classic.hand_in("other")
    classic.grade()
    assert (classic.result("breaker")["status"], classic.scores("other")) == ("needs_review", FULL)
    assert set(classic.stored("breaker").values()) == {None}
