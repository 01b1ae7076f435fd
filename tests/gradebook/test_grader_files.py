import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.grader_files import grader_files
from fairmark.notebook.blueprint import InstructorCell

FILES = {
    "graders/__init__.py": "",
    "graders/week1.py": "from .shared import draw\nfrom reference.sums import total\nmean = Exercise(total)",
    "graders/shared.py": "import course_tools",
    "graders/week2.py": "import reference.images\nblur = Question('blur')\nDATA = Path(__file__).parent",
    "graders/held_out.csv": "",
    "graders/pictures/a.png": "",
    "graders/.week1.py.swp": "",
    "reference/__init__.py": "",
    "reference/sums.py": "",
    "reference/images.py": "",
    "course_tools.py": "",
    "unrelated.py": "",
    "nbgrader_config.py": "",
}


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("selfcheck.judge('mean')", "__init__ __init__ course_tools shared sums week1"),
        ("selfcheck.judge('blur')", "__init__ __init__ a held_out images week2"),
        (
            "selfcheck.judge('made-up-name')",
            "__init__ __init__ a course_tools held_out images shared sums week1 week2",
        ),
        ("%%judge\nsame_as_solution(f(1))", ""),
        ("%%judge\nrows = read(grader_file('held_out.csv'))", "held_out"),
        ("%%judge\nrows = read(grader_file('pictures'))", "a"),
        ("%%judge\nrows = read(grader_file(f'{name}.csv'))", "a held_out"),
        ("%%judge\nfrom reference import sums", "__init__ sums"),
    ],
)
def test_an_assignment_depends_on_the_files_that_it_may_use(tmp_path, test, expected):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = grader_files(Course.open(tmp_path), [InstructorCell("test", "code", test, test)])
    assert sorted(path.stem for files in found.values() for _, path in files) == expected.split()
