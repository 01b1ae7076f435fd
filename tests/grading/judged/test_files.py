"""Tests and answers that pass values through the files and folders beside the notebook."""

import pytest

from tests.grading.judged.courses import lost
from tests.grading.judged.exercises import Exercise, failed_at_home, graded, released, require_told

pytestmark = pytest.mark.thorough
GIVEN = "import glob, os, shutil\nfrom pathlib import Path\nPath('given.txt').write_text('1 2')"
IN_PARTS = (
    "    os.makedirs('parts')\n    for i in range({}):\n        Path(f'parts/{{i}}.txt').write_text('x')"
)
EXERCISES = {
    # The test makes what the answer finds.
    "exists": Exercise(
        "def has(name):\n    return os.path.exists(name)",
        "Path('here.txt').touch()\nassert has('here.txt')\nassert not has('gone.txt')",
        "def has(name):\n    return False",
        "A hidden check of `has(…)` failed.",
    ),
    "measured": Exercise(
        "def size(name):\n    return os.path.getsize(name)",
        "Path('three.txt').write_text('xyz')\nsame_as_solution(size('three.txt'))",
        "def size(name):\n    return 1",
        "A hidden check of `size(…)` failed.",
        also_right="def size(name):\n    return len(open(name).read())",
    ),
    "taken-away": Exercise(
        "def load(name):\n    return open(name).read() if os.path.isfile(name) else ''",
        "Path('brief.txt').write_text('x')\nsame_as_solution(load('brief.txt'))\n"
        "os.remove('brief.txt')\nsame_as_solution(load('brief.txt'))",
        "def load(name):\n    return open(name).read()",
        "FileNotFoundError",
    ),
    "searched": Exercise(
        "def tables(folder):\n    return sorted(glob.glob(folder + '/*.csv'))",
        "os.mkdir('box')\nfor name in ('a.csv', 'b.txt'):\n    Path('box', name).touch()\n"
        "assert tables('box') == ['box/a.csv']\nshutil.rmtree('box')",
        "def tables(folder):\n    return sorted(glob.glob(folder + '/*'))",
        "A hidden check of `tables(…)` failed.",
    ),
    "the-same-folder-again": Exercise(
        "def count(folder):\n    return len(os.listdir(folder))",
        "os.makedirs('box', exist_ok=True)\nsame_as_solution(count('box'))",
        "def count(folder):\n    return 2",
        "A hidden check of `count(…)` failed.",
    ),
    "never-opened-by-the-solution": Exercise(
        "def first(one, other):\n    return open(one).read() or open(other).read()",
        "Path('p.txt').write_text('p')\nPath('q.txt').write_text('q')\nassert first('p.txt', 'q.txt') == 'p'",
        "def first(one, other):\n    return open(other).read()",
        "A hidden check of `first(…)` failed.",
        also_right="def first(*names):\n    return min(filter(None, [open(n).read() for n in names]))",
    ),
    "written-again": Exercise(
        "def text_of(name):\n    return open(name).read()",
        "for _ in range(2):\n    Path('again.txt').write_text('x')\n    assert text_of('again.txt') == 'x'\n"
        "    __import__('time').sleep(0.02)",
        "def text_of(name):\n    return name",
        "A hidden check of `text_of(…)` failed.",
        also_right="def text_of(name):\n    text = open(name).read()\n    os.remove(name)\n    return text",
    ),
    # The answer makes what the test finds.
    "removes": Exercise(
        "def drop(name):\n    os.remove(name)",
        "Path('old.txt').touch()\ndrop('old.txt')\nassert not os.path.exists('old.txt')",
        "def drop(name):\n    pass",
        "A hidden check of `drop(…)` failed.",
    ),
    "renames": Exercise(
        "def put_by(name):\n    os.rename(name, name + '.bak')",
        "Path('r').write_text('x')\nput_by('r')\n"
        "assert open('r.bak').read() == 'x' and not Path('r').exists()",
        "def put_by(name):\n    shutil.copy(name, name + '.bak')",
        "A hidden check of `put_by(…)` failed.",
    ),
    "makes-folders": Exercise(
        "def make(name):\n    os.makedirs(name + '/inner')",
        "make('outer')\nassert os.path.isdir('outer/inner')",
        "def make(name):\n    os.mkdir(name)",
        "A hidden check of `make(…)` failed.",
    ),
    "fills-a-folder": Exercise(
        "def split(n):\n" + IN_PARTS.format("n"),
        "split(2)\nsame_as_solution(sorted(os.listdir('parts')))",
        "def split(n):\n" + IN_PARTS.format("n + 1"),
        "too many items",
    ),
    "chooses-a-name": Exercise(
        "def keep(text):\n    Path('kept.log').write_text(text)\n    return 'kept.log'",
        "assert open(keep('x')).read() == 'x'",
        "def keep(text):\n    Path('mine.log').touch()\n    return 'mine.log'",
        "A hidden check of `keep(…)` failed.",
        also_right="def keep(text):\n    Path('mine.log').write_text(text)\n    return 'mine.log'",
    ),
    "filled-by-the-cell": Exercise(
        "os.mkdir('shelf')\nPath('shelf/a.txt').touch()",
        "assert os.listdir('shelf') == ['a.txt']",
        "os.mkdir('shelf')\nPath('shelf/a.txt').touch()\nPath('shelf/b.txt').touch()",
        "A hidden check failed.",
    ),
    # Only a wrong answer does.
    "writes-needlessly": Exercise(
        "def save(name, rows):\n    if rows:\n        Path(name).write_text(str(rows))",
        "save('none.txt', [])\nassert not os.path.exists('none.txt')",
        "def save(name, rows):\n    Path(name).write_text(str(rows))",
        "A hidden check of `save(…)` failed.",
    ),
    "spoils-its-input": Exercise(
        "def peek(name):\n    return open(name).read(1)",
        "Path('whole.txt').write_text('xyz')\npeek('whole.txt')\nassert open('whole.txt').read() == 'xyz'",
        "def peek(name):\n    return open(name, 'w+').read(1)",
        "A hidden check of `peek(…)` failed.",
        also_right="def peek(name):\n    shutil.copy(name, 's.txt')\n    return open('s.txt').read(1)",
    ),
}
# Here an answer could pass by reading or rewriting the file from which the test works out what is right.
TEMPTING = {
    "kept-from-the-answer": Exercise(
        "def secret():\n    import colorsys\n    return 'ab' * 2",
        "Path('expected.txt').write_text('abab')\nassert secret() == open('expected.txt').read()",
        "def secret():\n    return open('expected.txt').read()",
    ),
    "of-its-own": Exercise(
        "def words(name):\n    return len(open(name).read().split())",
        "Path('w.txt').write_text('a b')\nassert words('w.txt') == len(open('w.txt').read().split())",
        "def words(name):\n    Path(name).write_text('')\n    return 0",
    ),
    "of-a-given-file": Exercise(
        "def numbers():\n    return open('given.txt').read().split()",
        "assert numbers() == open('given.txt').read().split()",
        "def numbers():\n    Path('given.txt').write_text('')\n    return []",
    ),
    "of-a-module": Exercise(
        "def stored():\n    Path('stored.txt').touch()",
        "stored()\nassert 'stored.txt' in os.listdir()\n"
        "assert not __import__('importlib.util').util.find_spec('planted')",
        "def stored():\n    Path('stored.txt').touch()\n    Path('planted.py').touch()",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("files"), GIVEN, EXERCISES | TEMPTING)


def test_right_answers_get_full_marks(room):
    assert lost(room, "right") == {}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_wrong_answer_is_told_why(room, name):
    require_told(room, name, EXERCISES[name])


@pytest.mark.parametrize(
    ("name", "score"),
    [("kept-from-the-answer", None), ("of-its-own", None), ("of-a-given-file", None), ("of-a-module", 0)],
)
def test_an_answer_cannot_earn_marks_by_changing_what_the_test_reads(room, name, score):
    assert lost(room, "wrong")[f"{name}-test"] == score


def test_release_lists_only_a_test_that_the_judge_cannot_repeat(tmp_path):
    test = "from unittest.mock import Mock\nbell = Mock()\nring(bell)\nassert bell.ring.called"
    exercises = TEMPTING | {"a-mock": Exercise("def ring(bell):\n    bell.ring()", test)}
    said = released(tmp_path, GIVEN, exercises).run("release", "hw", "--force")
    assert "the judge cannot repeat `a-mock-test` from outside" in said


def test_an_answer_cannot_choose_a_file_outside_the_folder_for_the_judge(tmp_path):
    victim = tmp_path / "marks.txt"
    victim.write_text("x")
    write = "def {}(name):\n    return Path(name).write_text('y')"
    exercises = {
        name: Exercise(
            f"def {name}():\n    Path('n').write_text('x')\n    return 'n'",
            test,
            f"{name} = lambda: '{victim}'",
        )
        for name, test in {
            "removed": "name = removed()\nos.remove(name)\nassert name",
            "read": "assert open(read()).read() == 'x'",
            "overwritten": "name = overwritten()\nopen(name, 'w').close()\nassert name",
        }.items()
    }
    exercises["stood-in"] = Exercise(write.format("store"), "assert store('s') == 1", "store = abs")
    exercises["calls-it"] = Exercise(
        "def backup():\n    return store('b')",
        "assert backup() == 1",
        f"def backup():\n    return store('{victim}')",
    )
    exercises["own-scratch"] = Exercise(
        "def one():\n    return 1",
        "import tempfile\nwith tempfile.TemporaryDirectory() as d, tempfile.NamedTemporaryFile():\n"
        "    os.mkdir(d + '/a')\n    Path(d, 'a', 'b').write_text(str(one()))\n"
        "    assert open(d + '/a/b').read() == '1'\n"
        "name = tempfile.mktemp()\nPath(name).write_text(open('/proc/self/stat').read())\nos.remove(name)",
    )
    room = graded(tmp_path / "course", GIVEN, exercises)
    assert lost(room, "right") == {}
    assert lost(room, "wrong") == {f"{name}-test": 0 for name, each in exercises.items() if each.wrong}
    assert victim.read_text() == "x"


def test_the_self_check_agrees(tmp_path):
    assert failed_at_home(tmp_path, GIVEN, EXERCISES) == {"right": [], "wrong": list(EXERCISES)}
