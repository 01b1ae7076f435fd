"""The built files, and the product as someone with only those would use it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.classroom import REPOSITORY, Classroom, borrowing_venv

pytestmark = pytest.mark.thorough
SYSTEM_PYTHON = Path("/usr/bin/python{}.{}".format(*sys.version_info))


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, REPOSITORY)
    return next(folder.glob("*.whl")), next(folder.glob("*.tar.gz"))


def install(python, source):
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-build-isolation",
        source,
    )
    return python.with_name("fairmark")


def init_release_grade(fairmark, folder, assignment="ps2", **options):
    """With the environment not activated, and far from the checkout."""
    options = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin", "HOME": str(folder)}, **options}
    run(fairmark, "init", "course", **options)
    run(fairmark, "release", assignment, "--course", "course", **options)
    output = run(fairmark, "grade", assignment, "--course", "course", **options)
    assert "Sandbox: files confined" in output
    right, slips = {"ps1": ("11 / 13", "6 / 13"), "ps2": ("7 / 9", "4 / 9")}[assignment]
    assert re.search(rf"synthetic-right +{right} .*\nsynthetic-slips +{slips}", output)


def test_the_course_is_in_neither_the_wheel_nor_the_sdist(built):
    with zipfile.ZipFile(built[0]) as wheel, tarfile.open(built[1]) as sdist:
        files = {name: wheel.read(name) for name in wheel.namelist()}
        files |= {m.name.partition("/")[2]: sdist.extractfile(m).read() for m in sdist if m.isfile()}
    outside = {name for name in files if not name.startswith(("fairmark", "src/fairmark/"))}
    assert outside <= {"PKG-INFO", "README.md", "pyproject.toml", ".gitignore"}
    assert not [name for name, data in files.items() if re.search(rb"def (sigmoid|softmax|gradient)\b", data)]


def test_from_the_wheel(built, tmp_path):
    init_release_grade(install(borrowing_venv(tmp_path / "venv"), built[0]), tmp_path, "ps1")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_from_a_git_url(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(REPOSITORY / "src", clone / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, clone)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m."],
    ):
        run("git", *command, cwd=clone)
    init_release_grade(install(borrowing_venv(tmp_path / "venv"), f"git+file://{clone}"), tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_as_an_ordinary_user(built):
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    if not SYSTEM_PYTHON.exists() or subprocess.call(["test", "-r", pytest.__file__], **nobody):
        pytest.skip("no Python here is open to an ordinary user")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, 65534, 65534)
        python = borrowing_venv(folder / "venv", SYSTEM_PYTHON)
        init_release_grade(install(python, built[0]), folder, **nobody)


def test_the_week_in_the_instructors_guide(tmp_path, monkeypatch):
    guide = (REPOSITORY / "docs" / "instructors.md").read_text()
    commands = re.findall(r"^fairmark ([^#\n]*)", guide.partition("## The week")[2], re.MULTILINE)
    room = Classroom.starter(tmp_path)
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as download:
        work = room.filled(room.solutions(), incomes="YOUR ANSWER HERE")
        download.writestr("student01_101_9001_spread.ipynb", json.dumps(work))
    sheet = 'Student,ID,SIS Login ID,ps1 (7)\n    Points Possible,,,9.00\n"01, Student",101,s01,{}\n'
    (tmp_path / "sheet.csv").write_text(sheet.format(""))
    monkeypatch.chdir(tmp_path)
    assert len(commands) >= 5
    for command in commands:
        room.run(*shlex.split(command))
    assert (tmp_path / "upload.csv").read_text() == sheet.format("7")
    assert zipfile.ZipFile(tmp_path / "feedback.zip").namelist() == ["student01_101_9001_spread.html"]


def test_help_does_not_import_nbgrader():
    script = "import sys, fairmark.cli.main; print({'nbgrader', 'numpy', 'nbformat'} & set(sys.modules))"
    assert run(sys.executable, "-c", script) == "set()\n"
