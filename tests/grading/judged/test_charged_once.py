"""Students lose the marks of the answers that they got wrong, and of no others."""

import pytest

from tests.grading.judged.courses import SETUP, THREAD, course, grade_class, judged, lost, needs, solved
from tests.grading.judged.random_notebooks import random_class, random_notebook


def marked(root, sources, students):
    room = course(root, sources)
    room.run("release", "hw", "--skip-audit")
    grade_class(room, students)
    return room


def sources_of(questions):
    sources = [SETUP]
    for name, code, test in questions:
        sources += [solved(name, code), judged(f"{name}-test", 1, hidden=f"same_as_solution({test})")]
    return sources


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.thorough
def test_in_notebooks_made_at_random(tmp_path, seed):
    sources, questions = random_notebook(seed, length=10)
    students = random_class(seed, questions)
    room = marked(tmp_path, sources, students)
    for student, wrong in students.items():
        assert lost(room, student) == {f"{name}-test": 0 for name in wrong}, wrong


def test_a_name_that_is_answered_anew_is_not_forgiven_for_the_earlier_answer(tmp_path):
    total = "def total(xs):\n    return {}"
    questions = [
        ("loop", total.format("sum(xs)"), "total([1, 2])"),
        ("again", total.format("xs[0] + total(xs[1:]) if xs else 0"), "total([1, 2])"),
        ("first", "n = 4", "n"),
        ("second", "kept = n\nn = 2 * 2", "n"),
        ("third", "n = n + 1", "n"),
        ("more", "m = 4", "m"),
        ("uses-it", "m, old = 4, m\nm = min(m, old)", "m"),
    ]
    wrong = {"loop": total.format(0), "again": total.format("total(xs[1:]) if xs else 1")}
    wrong |= {"first": "n = 3", "second": "n = 7", "more": "m = 3"}
    room = marked(tmp_path, sources_of(questions), {"twice": wrong})
    assert lost(room, "twice") == {f"{name}-test": 0 for name in wrong}
    assert not [name for name in lost(room, "twice") if "depends" in room.cells("twice")[name]["message"]]


def test_a_step_is_not_forgiven_in_its_own_cell(tmp_path):
    code = "xs = {}\nlow = min(xs)\nhigh = max(xs)"
    sources = sources_of([("low", code.format("[1, 5]"), "low"), ("span", "span = xs[1] - xs[0]", "span")])
    sources.insert(3, judged("high-test", 1, hidden="same_as_solution(high)"))
    room = marked(tmp_path, sources, {"guess": {"low": code.format("[0, 0]")}})
    assert list(lost(room, "guess")) == ["low-test", "high-test"]


def test_through_a_step_a_model_and_a_copy(tmp_path):
    model = "from statistics import NormalDist\nmodel = NormalDist.from_samples({})"
    questions = [
        ("rows", "cleaned = [n for n in (1, 0, 5) if n]\nrows = len(cleaned)", "rows"),
        ("least", "least = min(cleaned)", "least"),
        ("model", model.format("cleaned"), "model.stdev"),
        ("centre", "centre = model.mean", "centre"),
        ("double", "def double(x):\n    return 2 * x", "double(3)"),
        ("eight", "eight = double(rows + 2)", "eight"),
    ]
    uncleaned, tripled = "cleaned = [1, 0, 5]\nrows = len(cleaned)", "def double(x):\n    return 3 * x"
    students = {
        "step": {"rows": uncleaned},
        "step-and-model": {"rows": uncleaned, "model": model.format("[2 * n for n in cleaned]")},
        "pasted": {"double": tripled, "eight": f"{tripled}\neight = double(rows + 2)"},
    }
    room = marked(tmp_path, sources_of(questions), students)
    assert list(lost(room, "step")) == ["rows-test"]
    assert "depends on your `cleaned`" in room.cells("step")["least-test"]["message"]
    assert list(lost(room, "step-and-model")) == ["rows-test", "model-test"]
    assert list(lost(room, "pasted")) == ["double-test"]


def test_through_a_file(tmp_path):
    save = "Path('out').mkdir(exist_ok=True)\nPath('out/kept.txt').write_text('{}')"
    load = "kept = Path('out', 'kept' + '.txt').read_text().split()"
    sources = [SETUP + "from pathlib import Path"]
    for name, solution, test in (
        ("save", save.format("4 5 6"), "Path('out/kept.txt').read_text()"),
        ("load", load, "kept"),
        ("size", "size = len(kept)", "size"),
        ("first", "def first(path):\n    return open(path).read()[0]", "first('out/kept.txt')"),
    ):
        sources += [solved(name, solution), judged(f"test-{name}", 1, hidden=f"same_as_solution({test})")]
    room = course(tmp_path, sources)
    room.run("release", "hw", "--skip-audit")
    students = {
        "wrong": {"save": save.format("7 8")},
        "missing": {"save": "raise NotImplementedError()"},
        "both": {"save": save.format("7 8"), "load": load + "[1:]"},
        "later": {"load": load + "[1:]"},
    }
    grade_class(room, students)
    assert {student: sorted(lost(room, student)) for student in students} == {
        "wrong": ["test-save"],
        "missing": ["test-save"],
        "both": ["test-load", "test-save"],
        "later": ["test-load"],
    }
    assert "`out/kept.txt`" in room.cells("wrong")["test-load"]["message"]


@pytest.mark.parametrize("setup", ["", THREAD], ids=["forked", "run-twice"])
def test_whatever_an_earlier_hidden_part_did(tmp_path, setup):
    sources = [
        f"{SETUP}{setup}data = [1, 2, 3]",
        solved("trim", "data.remove(1)"),
        judged("trim-test", 1, hidden="data.append(99)\nsame_as_solution(data)"),
        solved("size", "def size(d):\n    return len(d)"),
        judged("size-test", 1, "same_as_solution(size(data))", "same_as_solution(size(data * 2))"),
    ]
    room = marked(tmp_path, sources, {"s": {"trim": "del data[:2]"}})
    assert lost(room, "s") == {"trim-test": 0}


@needs("sql")
def test_through_a_database(tmp_path):
    view = "create view v as select * from t where n {} 2"
    sources = [
        SETUP + "%load_ext sql\n%sql sqlite://\n%sql create table t as select 2 n union select 3",
        f"%%sql\n-- BEGIN SOLUTION --id view\n{view.format('>=')}\n-- END SOLUTION",
        judged("view-test", 1, hidden="rows = %sql select * from v\nsame_as_solution(rows.DataFrame())"),
        "%%sql total <<\n/* BEGIN SOLUTION --id total */\nselect sum(n) s from v\n/* END SOLUTION */",
        judged("total-test", 1, hidden="same_as_solution(total.DataFrame())"),
    ]
    room = marked(tmp_path, sources, {"s": {"view": f"%%sql\n{view.format('>')}"}})
    assert lost(room, "s") == {"view-test": 0}


def test_reused_names_cost_nothing_and_only_what_an_answer_uses_is_blamed(tmp_path):
    sources = sources_of([("mean", "mean = lambda xs: sum(xs) / len(xs)", "mean(scores)")])
    sources += sources_of([("half", "half = lambda x: x / 2", "[half(x) for x in np.array(scores) + 1]")])[1:]
    sources += sources_of([("first", "first = scores[0]", "first")])[1:]
    sources[0] += "scores = [3, 1]"
    students = {
        "reuses": {"half": "half = lambda x: x / 2\nnp = scores = [3]"},
        "sorts": {
            "half": "half = lambda x: x / 2",
            "mean": "mean = lambda xs: sum(xs) / len(xs)\nscores.sort()",
        },
    }
    room = marked(tmp_path, sources, students)
    assert lost(room, "reuses") == {}
    assert list(lost(room, "sorts")) == ["half-test"]
    said = room.cells("sorts")["half-test"]["message"]
    assert "changes `scores`" in said and "`mean`" not in said


def test_a_stub_that_only_later_inputs_reach_is_charged_once(tmp_path):
    sources = [
        solved("double", "def double(x):\n    return 2 * x"),
        judged("double-test", 1, hidden="same_as_solution(double(2))"),
    ]
    for name in ("first", "second"):
        sources.append(solved(name, f"def {name}(x):\n    return double(x) + 1"))
        sources.append(judged(f"{name}-test", 1, hidden=f"same_as_solution({name}(-3))"))
    partly = "def double(x):\n    if x > 0:\n        return 2 * x\n    raise NotImplementedError()"
    room = marked(tmp_path, sources, {"s": {"double": partly}})
    assert lost(room, "s") == {"first-test": 0}
    message = room.cells("s")["first-test"]["message"]
    assert "The fault lies in your `double`" in message and "Not attempted" not in message
