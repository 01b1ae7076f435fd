import re
from pathlib import Path

from click.testing import CliRunner

import fairmark
from fairmark.cli.main import main


def test_version():
    assert fairmark.__version__ in CliRunner().invoke(main, ["--version"]).output


def test_verbose_shows_a_failure_that_was_survived(classic):
    classic.configure("c.GenerateAssignment.pre_convert_hook = lambda **_: 1 / 0")
    command = ("release", "hw", "--force", "--skip-audit")
    assert "ZeroDivisionError" not in classic.run(*command)
    assert "ZeroDivisionError" in classic.run("--verbose", *command)


def test_an_unexpected_failure_names_the_log_that_holds_its_traceback(classic, monkeypatch):
    monkeypatch.setattr("fairmark.course.folder.Course.require_assignment", lambda *_: {}["unforeseen"])
    log = Path(re.search(r"traceback is in (\S+)\.$", classic.refusal("grade", "hw"))[1])
    assert "KeyError: 'unforeseen'" in log.read_text()
    log.unlink()
