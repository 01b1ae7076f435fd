import sys

from tests.classroom import Classroom

TEST = """
from fairmark.testing import parametrize_with_checks

@parametrize_with_checks(".")
def test_graders(check):
    check()
"""


def test_pytest_collects_the_audit(tmp_path):
    room = Classroom.starter(tmp_path)
    (tmp_path / "test_graders.py").write_text(TEST)
    with (tmp_path / "graders" / "spread.py").open("a") as grader:
        grader.write("mean.alternative(sum)")
    output = room.shell(sys.executable, "-m", "pytest", "-q", "test_graders.py", code=1)
    assert "test_graders[mean: right answers]" in output
    assert "1 failed, 9 passed" in output
