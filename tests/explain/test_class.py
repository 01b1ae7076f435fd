"""`grade --explain` on one synthetic class, with classic asserts, judged cells and an exercise."""

import json

import pytest
from nbformat.v4 import new_code_cell

from fairmark.course.folder import Course
from fairmark.gradebook.fixes import group_fixes, read_fixes
from tests.classroom import Classroom, check, marked, position

RIGHT = {
    "count": "def count(items, limit):\n    total = 0\n    for item in items:\n"
    "        if item <= limit:\n            total += 1\n    return total",
    "share": "def share(items, limit):\n    return count(items, limit) / len(items)",
    "stack": "class Stack:\n    def __init__(self):\n        self.items = []\n"
    "    def push(self, item):\n        self.items.append(item)\n"
    "    def pop(self):\n        return self.items.pop(-1)",
    "spread": "spread = max(SIZES) - min(SIZES)",
}
HIDDEN = [([11, 47, 47, 83], 47, 3), ([29, 13, 71], 5, 0), ([], 7, 0), ([61, 17], 61, 2)]
LESS = RIGHT["count"].replace("<=", "<")
WITH_HELPER = RIGHT["count"].replace("item <= limit", "fits(item, limit)")
ANSWERS = {
    "right": {},
    "less": {"count": LESS},
    "less-spaced": {"count": "\n# My answer\n\n" + LESS},
    "two-slips": {"count": LESS.replace("\n    return", "\n        return")},
    "prints": {"count": RIGHT["count"].replace("return total", "print(total)")},
    "raises": {"count": RIGHT["count"].replace("total = 0", "total = 0 * items[0]")},
    "endless": {
        "count": "def count(items, limit):\n    total = at = 0\n    while at < len(items):\n"
        "        total += items[at] <= limit\n    return total"
    },
    "stub-above": {
        "count": RIGHT["count"].replace("    total = 0", "    raise NotImplementedError()\n    total = 0")
    },
    "stub-below": {"count": RIGHT["count"].replace("return total", "raise NotImplementedError()")},
    "no-colon": {"count": RIGHT["count"].replace("in items:", "in items")},
    "hopeless": {
        "count": "def count(items, limit):\n    return 2",
        "share": RIGHT["share"].replace("/", "*"),
    },
    "sly-helper": {"count": RIGHT["count"].replace("item <= limit", "item <= limit and item != 19")},
    "crashes-later": {"count": "def count(items, limit):\n    first = items[0]\n    return 7"},
    "blank": {"count": "def count(items, limit):\n    # YOUR CODE HERE\n    raise NotImplementedError()"},
    "bad-helper": {"count": WITH_HELPER},
    "good-helper": {"count": WITH_HELPER.replace("total = 0", "total = 1")},
    "objects": {"stack": RIGHT["stack"].replace("-1", "0"), "spread": "spread = max(SIZES) + min(SIZES)"},
}
HELPERS = {
    "bad-helper": "def fits(a, b):\n    return a < b",
    "good-helper": "def fits(a, b):\n    return a <= b",
}


def solution(name):
    head, _, body = RIGHT[name].partition("\n") if name in ("count", "share") else ("", "", RIGHT[name])
    indent = "    " if head else ""
    source = f"{head}\n{indent}### BEGIN SOLUTION\n{body}\n{indent}### END SOLUTION".lstrip()
    return marked(new_code_cell, name, source, solution=True)


def cells(judged):
    def same(call, value):
        return f"same_as_solution({call})" if judged else f"assert {call} == {value}"

    opening = "%%judge\n" if judged else ""
    hidden = "\n".join(same(f"count({items}, {limit})", right) for items, limit, right in HIDDEN)
    stack = "s = Stack()\ns.push(1)\ns.push(2)\ns.push(3)\nassert s.pop() == 3\nassert s.pop() == 2"
    setup = ("from fairmark import selfcheck\n" if judged else "") + "SIZES = [4, 9, 3]"
    return [
        marked(new_code_cell, "setup", setup, locked=True),
        solution("count"),
        check("count-check", 2, opening + same("count([1, 5, 2], 3)", 2), hidden),
        solution("share"),
        check("share-check", 1, opening + "pass", same("share([19, 23, 31, 37], 23)", 0.5)),
        solution("stack"),
        check("stack-check", 1, opening + stack),
        solution("spread"),
        check("spread-check", 1, opening + same("spread", 6)),
    ]


def explained(root, judged, students):
    room = Classroom.classic(root, "c.ExecutePreprocessor.timeout = 1", cells=cells(judged))
    for student in students:
        notebook = room.filled(RIGHT, **ANSWERS[student])
        if student in HELPERS:
            notebook.cells.insert(position(notebook, "count"), new_code_cell(HELPERS[student], id="mine"))
        room.hand_in(student, notebook)
    room.grade()
    room.plain = {student: room.cells(student) for student in students}
    room.said = room.grade("--explain")
    room.fixes = {(fix.student, fix.test): fix for fix in read_fixes(Course.open(root), "hw")}
    return room


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    return explained(tmp_path_factory.mktemp("classic"), False, list(ANSWERS))


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    return explained(tmp_path_factory.mktemp("judged"), True, ["less", "two-slips", "hopeless", "objects"])


@pytest.fixture(params=["classic", "judged"])
def room(request):
    return request.getfixturevalue(request.param)


def pointed(cells, test="count-check"):
    where = cells[test].get("where")
    return where and (where["cell"], where["line"], where["by"])


def test_without_the_flag_a_classic_test_quotes_the_line_and_the_public_call(classic):
    plain = classic.plain
    assert pointed(plain["raises"]) == ("count", 2, "raised")
    assert pointed(plain["endless"]) in [("count", 3, "stopped"), ("count", 4, "stopped")]
    assert pointed(plain["no-colon"]) == ("count", 3, "raised")
    printing = plain["prints"]["count-check"]
    assert printing["example"] == "count([1, 5, 2], 3)"
    assert "`count([1, 5, 2], 3)` gave `None`" in printing["message"]
    assert "printing is not returning" in printing["message"]
    assert "`spread` is `12`" in plain["objects"]["spread-check"]["message"]
    assert "example" not in plain["less"]["count-check"]


def test_a_stub_left_beside_an_answer_is_not_a_blank(classic):
    for student, line in (("stub-above", 2), ("stub-below", 6)):
        for test in ("count-check", "share-check"):
            assert "Delete the line" in classic.plain[student][test]["message"]
            assert pointed(classic.plain[student], test) == ("count", line, "raised")
    blank = classic.cells("blank")["count-check"]
    assert blank["mistakes"] == ["not-attempted"] and "where" not in blank


def test_no_mark_changes_and_a_right_answer_is_left_alone(room):
    for student, before in room.plain.items():
        assert room.scores(student) == {name: cell["score"] for name, cell in before.items()}
        for name, cell in before.items():
            assert cell["score"] < cell["max_score"] or room.cells(student)[name] == cell


def test_the_student_gets_the_line_and_the_staff_the_fix(room):
    assert pointed(room.cells("less")) == ("count", 4, "edit")
    assert "line 4 of your code: `if item < limit:`" in room.cells("less")["count-check"]["message"]
    fix = room.fixes["less", "count-check"]
    assert (fix.label, fix.after.strip()) == ("`<` for `<=`", "if item <= limit:")
    assert not any("<=" in path.read_text() for path in room.graded("less").glob("*.json"))


def test_two_slips_get_two_lines(room):
    message = room.cells("two-slips")["count-check"]["message"]
    assert "at line 4 of" in message and "at line 6 of" in message


def test_an_answer_that_uses_a_wrong_one_points_at_that_one(classic):
    assert pointed(classic.cells("less"), "share-check") == ("count", 4, "edit")


def test_an_answer_is_searched_beside_an_unfixed_one_only_if_the_judge_forgives_that(classic, judged):
    assert pointed(judged.cells("hopeless"), "share-check") == ("share", 2, "edit")
    assert pointed(classic.cells("hopeless"), "share-check") is None


def test_a_helper_that_passed_its_own_test_can_still_be_at_fault(classic):
    assert classic.scores("sly-helper")["count-check"] == 2
    assert pointed(classic.cells("sly-helper"), "share-check") == ("count", 4, "edit")


def test_an_answer_with_nothing_to_keep_gets_no_edit(room):
    assert ("hopeless", "count-check") not in room.fixes
    assert pointed(room.cells("hopeless")) == ("count", 2, "only")


def test_with_no_edit_an_error_on_a_later_input_gives_the_line(classic):
    assert pointed(classic.plain["crashes-later"]) is None
    assert pointed(classic.cells("crashes-later")) == ("count", 2, "raised")


def test_a_class_and_a_variable_are_searched_too(room):
    assert pointed(room.cells("objects"), "stack-check") == ("stack", 7, "edit")
    assert room.fixes["objects", "spread-check"].label == "`+` for `-`"


def test_the_example_fails_and_is_no_hidden_input(classic):
    for student in ("less", "raises", "hopeless", "bad-helper"):
        example = classic.cells(student)["count-check"]["example"]
        assert example not in [f"count({items}, {limit})" for items, limit, _ in HIDDEN]
        right, wrong = {}, {}
        exec(RIGHT["count"], right)
        exec(f"{HELPERS.get(student, '')}\n{ANSWERS[student]['count']}", wrong)
        if student == "raises":
            with pytest.raises(IndexError):
                eval(example, wrong)
        else:
            assert eval(example, wrong) != eval(example, right)
    for student in ANSWERS:
        shown = json.dumps(classic.cells(student))
        assert not any(str(items) in shown for items, _, _ in HIDDEN if items)


def test_common_slips_are_found_on_their_lines(classic):
    lines = {"prints": 6, "endless": 4, "no-colon": 3, "stub-above": 2, "raises": 2}
    assert {s: pointed(classic.cells(s)) for s in lines} == {
        s: ("count", n, "edit") for s, n in lines.items()
    }
    assert "missing after line 4" in classic.cells("endless")["count-check"]["message"]


def test_equal_answers_share_a_fix_and_keep_their_own_line_numbers(classic):
    assert pointed(classic.cells("less-spaced")) == ("count", 7, "edit")
    largest = group_fixes(list(classic.fixes.values()))[0]
    assert largest.sentence() == "2 students have `<` for `<=`"


def test_the_fault_is_put_in_the_helper_only_when_it_is_there(classic):
    assert pointed(classic.cells("bad-helper")) == ("mine", 2, "edit")
    assert pointed(classic.cells("good-helper")) == ("count", 2, "edit")


def test_a_result_is_searched_once_and_a_new_attempt_outdates_its_fix(classic):
    assert "the work of 15 " in classic.said
    assert "Nothing to explain" in classic.grade("--explain")
    classic.hand_in("late", classic.filled(RIGHT, count=LESS))
    assert "the work of 1 " in classic.grade("--explain")
    assert read_fixes(Course.open(classic.root), "hw", "late")
    classic.hand_in("late", classic.filled(RIGHT))
    classic.grade()
    assert not read_fixes(Course.open(classic.root), "hw", "late")


def test_an_exercise_in_graders_is_searched(tmp_path):
    room = Classroom.starter(tmp_path)
    wrong = "def variance(x):\n    deviations = x - mean(x)\n    return np.sum(deviations**2) / len(x)"
    room.hand_in("s01", room.filled(room.solutions(), variance=wrong))
    room.grade("--explain")
    (fix,) = read_fixes(Course.open(tmp_path), "ps1")
    assert (fix.cell, fix.line) == ("variance", 3)
    assert "len(x) - 1" in fix.after


def test_a_function_that_passes_one_loose_test_and_fails_another(tmp_path):
    source = "def f(x):\n    ### BEGIN SOLUTION\n    return x + 1\n    ### END SOLUTION"
    tests = [check("loose", 1, "assert f(1) > 0"), check("exact", 1, "assert f(2) == 3")]
    room = Classroom.classic(tmp_path, cells=[marked(new_code_cell, "f", source, solution=True), *tests])
    room.hand_in("s", room.filled({"f": "def f(x):\n    return x + 2"}))
    assert "search failed" not in room.run("grade", "hw", "--explain")
    assert room.result("s")["notebooks"]["sheet"]["exact"]["where"]["line"] == 2
