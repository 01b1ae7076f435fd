"""`fairmark import`, on synthetic masters in Otter's format."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as text
from nbformat.v4 import new_notebook, new_output
from nbformat.v4 import new_raw_cell as raw

from fairmark.otter.answers import code_answer
from fairmark.otter.cases import Case, points_of
from fairmark.otter.master import Question
from tests.classroom import KERNEL, Classroom
from tests.grading.judged.courses import course, grade_class, lost, run_cells


def case(source, shown=None, **settings):
    if settings:
        source = f'""" # BEGIN TEST CONFIG\n{json.dumps(settings)}\n"""; # END TEST CONFIG\n{source}'
    outputs = [new_output("execute_result", {"text/plain": shown})] if shown else []
    return code(source, execution_count=1, outputs=outputs)


def question(name, settings="", **blocks):
    cells = [raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"), text(f"Question {name}.")]
    for block, inside in blocks.items():
        cells += [raw(f"# BEGIN {block.upper()}"), *inside, raw(f"# END {block.upper()}")]
    return [*cells, raw("# END QUESTION")]


def with_master(folder, cells):
    room = Classroom(folder / "course")
    room.root.mkdir()
    room.configure("c = get_config()")
    (folder / "xs.txt").write_text("3 1 2")
    (folder / "secret.txt").write_text("40 2")
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / "sheet.ipynb")
    return room, ("import", str(folder / "sheet.ipynb"), "--as", "hw")


GIVEN = "import random\nimport numpy as np\nxs = [int(x) for x in open('xs.txt').read().split()]"
MASTER = [
    raw(
        "# ASSIGNMENT CONFIG\nfiles: [xs.txt]\nautograder_files: [secret.txt]\ngenerate: {seed: 7, pdf: true}"
    ),
    code(f"{GIVEN}\nprint('for the staff')  # IGNORE"),
    code("# IGNORE\nstaff = 1"),
    *question(
        "q1",
        "points: 3",
        solution=[code("top = np.max(xs) # SOLUTION")],
        tests=[
            case("top > 0", "np.True_", success_message="Well begun.", failure_message="Is it positive?"),
            case("# HIDDEN\ntop", "np.int64(3)"),
            case("print(top, top * 2)", "3 6", hidden=True, points=2, failure_message="Take the largest."),
        ],
    ),
    *question(
        "q2",
        "all_or_nothing: true",
        solution=[code("def add(ns):\n    # BEGIN SOLUTION\n    return sum(ns)\n    # END SOLUTION")],
        tests=[
            case("assert add([1]) == 1  # and 42 for the secret"),
            case("# hidden\nadd([int(n) for n in open('secret.txt').read().split()])", "42"),
        ],
    ),
    *question(
        "q3",
        solution=[code("random.seed(7) # SEED\ndrawn = random.random() # SOLUTION")],
        tests=[case("# HIDDEN\nround(drawn, 4) == 0.3238", "True")],
    ),
    text("```otter\n# BEGIN QUESTION\nname: q4\nmanual: true\npoints: 2\n```\n\nWhy?"),
    text(
        "```otter\n# BEGIN SOLUTION\n```\nSince the largest is the last in order.\n"
        "```otter\n# END SOLUTION\n```"
    ),
    raw("# END QUESTION"),
]


def in_otters_release(q1="top = ...", q2="    ...", q3="drawn = ...", q4=None):
    return new_notebook(
        cells=[
            code('# Initialize Otter\nimport otter, random\ngrader = otter.Notebook("sheet.ipynb")'),
            code(GIVEN),
            *(text("Question q1."), code(q1), code('print(grader.check("q1"))'), code("top = None")),
            *(text("Question q2."), code(f"def add(ns):\n{q2}"), code('grader.check("q2")')),
            *(text("Question q3."), code("random.random()"), code(q3), code('grader.check("q3")')),
            text("<!-- BEGIN QUESTION -->\n\nWhy?"),
            text(q4 or "_Type your answer here, replacing this text._"),
            text("<!-- END QUESTION -->\n\n## Submission\n\nMake sure you have run all cells in order."),
            code("# Save your notebook first.\ngrader.export(pdf=False)"),
        ]
    )


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room, command = with_master(tmp_path_factory.mktemp("otter"), MASTER)
    room.said = room.run(*command)
    room.command = command
    assert "worth 7 points" in room.run("release", "hw")
    room.hand_in(
        "then", in_otters_release("top = 3", "    return sum(ns)", "drawn = random.random()", "Mine.")
    )
    room.hand_in("then-blank", in_otters_release())
    wrong = {"q1": "top = 2", "q2": "def add(ns): return ns[0]", "q3": "drawn = 0.5"}
    grade_class(room, {"right": {"q1": "top = 3.0"}, "wrong": wrong})
    return room


def test_students_get_the_same_blanks_and_nothing_secret(room):
    sources = [cell.source for cell in nbformat.read(room.release, 4).cells]
    blanks = {
        "top = ...",
        "def add(ns):\n    ...",
        "drawn = ...",
        "_Type your answer here, replacing this text._",
    }
    assert blanks <= set(sources)
    released = "".join(path.read_text() for path in room.release.parent.glob("*.[ijt]*"))
    for secret in ("np.max", "sum(ns)", "0.3238", "staff", "largest", "secret", "40 2"):
        assert secret not in released
    assert (room.release.parent / "xs.txt").exists()


def test_it_lists_what_it_dropped_and_never_overwrites(room):
    assert all(
        each in room.said for each in ("export cell", "generate.pdf", "# IGNORE", "secret.txt went to")
    )
    before = room.source.read_bytes()
    assert "never overwritten" in room.refusal(*room.command)
    assert room.source.read_bytes() == before


def test_each_case_keeps_its_points_and_messages_and_compares_values(room):
    assert lost(room, "right") == {"q4": None}
    assert lost(room, "wrong") == {"q1-test-2": 0, "q1-test-3": 0, "q2-test": 0, "q3-test": 0, "q4": None}
    cells = room.cells("wrong")
    assert [cells[f"q1-test-{number}"]["max_score"] for number in (1, 2, 3)] == [0.5, 0.5, 2]
    assert "Well begun." in cells["q1-test-1"]["message"] and "positive" not in cells["q1-test-1"]["message"]
    assert "Take the largest." in cells["q1-test-3"]["message"]
    test = next(cell.source for cell in nbformat.read(room.release, 4).cells if "top > 0" in cell.source)
    shown = run_cells(room.release.parent, ["import selfcheck", "top = 1", test, "top = -1", test])
    assert "Well begun." in shown[2] and "Is it positive?" in shown[4] and "Well begun." not in shown[4]


def test_work_in_otters_release_is_graded(room):
    assert lost(room, "then") == {"q4": None}
    assert {cell["score"] for cell in room.cells("then-blank").values()} == {0}
    assert room.cells("then-blank")["q2-test"]["message"] == "Not attempted."
    assert [room.result(id)["status"] for id in ("then", "then-blank")] == ["repaired"] * 2


def test_all_that_a_case_showed_is_compared(tmp_path):
    both = case("loud(2)", "4")
    both.outputs.insert(0, new_output("stream", name="stdout", text="Doubling 2\n"))
    tests = [case("quiet(-1)"), case("print(a)\nprint(2)", "1\n2"), both]
    right = "a = 1\ndef quiet(n): pass\ndef loud(n):\n    print('Doubling', n)\n    return 2 * n"
    solution = [code(f"#begin ignore\nkey = 1\n# END IGNORE\n# BEGIN SOLUTION\n{right}\n# END SOLUTION")]
    room, command = with_master(tmp_path, question("q", solution=solution, tests=tests))
    room.run(*command)
    room.run("release", "hw")
    assert "key" not in room.source.read_text()
    grade_class(room, {"wrong": {"q": "a = 0\nquiet = lambda n: n\nloud = lambda n: 2 * n"}})
    assert list(lost(room, "wrong").values()) == [0, 0, 0]


def test_what_a_printed_call_prints_and_an_earlier_line_shows_are_compared(tmp_path):
    tests = [case("print(loud(2))", "Doubling 2\n4"), case("a == 1\nb == 2", "True")]
    tests.append(case("print(two_lines())", "x\ny"))
    right = (
        "a, b = 1, 2\ntwo_lines = lambda: 'x\\ny'\ndef loud(n):\n    print('Doubling', n)\n    return 2 * n"
    )
    solution = [code(f"# BEGIN SOLUTION\n{right}\n# END SOLUTION")]
    room, command = with_master(tmp_path, question("q", solution=solution, tests=tests))
    room.run(*command)
    room.run("release", "hw")
    wrong = right.replace("= 1,", "= 0,").replace("'Doubling', n", "'Halving', 9")
    grade_class(room, {"right": {}, "wrong": {"q": wrong}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"q-test-1": 0, "q-test-2": 0})


def test_an_object_is_compared_by_how_it_shows_itself(tmp_path):
    given = "class P:\n    def __repr__(self):\n        return 'P(3)' # SOLUTION"
    tests = [case("P()", "P(3)"), case("p = P()\nprint(p)", "P(3)"), case("[P()]", "[P(3)]")]
    room, command = with_master(tmp_path, question("q", solution=[code(given)], tests=tests))
    room.run(*command)
    room.run("release", "hw")
    grade_class(room, {"right": {}, "wrong": {"q": given.replace("3", "4")}})
    assert (lost(room, "right"), list(lost(room, "wrong").values())) == ({}, [0, 0, 0])


def test_a_manual_question_goes_to_a_person_if_any_part_is_answered(tmp_path):
    manual = "manual: true\npoints: 2"
    parts = question("q", manual, solution=[code("a = 5 # SOLUTION"), code("b = 6 # SOLUTION")])
    parts += question("t", solution=[code("c = 1 # SOLUTION")], tests=[case("assert c == 1")])
    parts += question("r", manual, solution=[code("m = 5 # SOLUTION"), text("It is five.")])
    room, command = with_master(tmp_path, parts)
    room.run(*command)
    room.run("release", "hw")
    assert [cell.source[:7] for cell in nbformat.read(room.release, 4).cells[-2:]] == ["_Type y", "m = ..."]
    room.hand_in("some", room.filled({"q": "a = 5", "r-2": "m = 5"}))
    room.hand_in("none", room.filled({"t": "c = 1"}))
    room.grade()
    assert lost(room, "some") == {"q-2": None, "t-test": 0, "r": None}
    assert lost(room, "none") == {"q-2": 0, "r": 0}


def test_cases_that_are_functions_and_a_seed_variable(tmp_path):
    settings = "tests: {ok_format: false}\nseed: {variable: seed, autograder_value: 7, student_value: 1}"
    tests = [
        case("def test_a(drawn):\n    assert round(drawn, 4) == 0.3238\ntest_a(drawn) # IGNORE", hidden=True),
        case("def test_b(env):\n    assert 0 < env['drawn'] < 1"),
    ]
    solution = [code("drawn = random.Random(seed).random() # SOLUTION")]
    cells = [raw(f"# ASSIGNMENT CONFIG\n{settings}"), code("import random\nseed = 7")]
    room, command = with_master(
        tmp_path, [*cells, *question("q", "points: [2, 1]", solution=solution, tests=tests)]
    )
    room.run(*command)
    room.run("release", "hw")
    assert "seed = 1" in room.release.read_text()
    grade_class(room, {"right": {}, "wrong": {"q": "drawn = 0.5"}})
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"q-test-1": 0})


@pytest.mark.parametrize(
    ("solution", "given"),
    [
        ("a, b['k'] = 1, 2 # SOLUTION", "a, b['k'] = ..."),
        ("def f():\n    n = 1 # SOLUTION NO PROMPT\n    return n #SOLUTION", "def f():\n    ..."),
        ("x = f(\n    k=3, # SOLUTION\n)", "x = f(\n    k= ...\n)"),
        ("%time y = 77 # SOLUTION", "..."),
        ("if x == 1: # SOLUTION\n    pass", "...\n    pass"),
        (
            '# BEGIN SOLUTION NO PROMPT\nx = 1\n# END SOLUTION\n""" # BEGIN PROMPT\nif ...:\n    x = ...\n'
            '"""; # END PROMPT',
            "if ...:\n    x = ...",
        ),
    ],
)
def test_each_kind_of_blank(tmp_path, solution, given):
    room = course(tmp_path, [code_answer(solution, " --id q", "")])
    room.run("release", "hw", "--skip-audit")
    assert nbformat.read(room.release, 4).cells[0].source == given


@pytest.mark.parametrize(
    ("total", "stated", "points"),
    [
        (None, [None] * 3, [0.3333, 0.3334, 0.3333]),
        (None, [None, 2], [0, 2]),
        (None, [0, None], [0, 1]),
        (4, [None, 1, None], [1.5, 1, 1.5]),
        ({"each": 2}, [None, None], [2, 2]),
    ],
)
def test_points_are_shared_as_otter_shares_them(total, stated, points):
    cases = [Case("", {"points": each}) for each in stated]
    assert points_of(Question({"name": "q", "points": total}), cases) == points


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([code("x = 1")], "no raw cell `# BEGIN QUESTION`"),
        (question("q")[:-1], "Add a raw cell `# END QUESTION`"),
        ([*question("q")[:-1], *question("r")], "cell number 3 is out of place"),
        (question("q", "points: ["), "not valid YAML"),
        (question("q", "points: 1", tests=[case("1", points=2)]), "more points"),
        (question("q", solution=[code("# BEGIN SOLUTION\nx = 1")]), "lacks `# END SOLUTION`"),
        ([raw("# ASSIGNMENT CONFIG\nfiles: [lost.csv]"), *question("q")], "lost.csv, which is not beside it"),
    ],
)
def test_a_faulty_master_is_named_and_nothing_is_written(tmp_path, cells, said):
    room, command = with_master(tmp_path, cells)
    assert said in room.refusal(*command)
    assert not room.source.parent.exists()


@pytest.mark.parametrize("cells", [MASTER, [code("x = 1 # SOLUTION")], [code("# HIDDEN\nassert x == 1")]])
def test_release_refuses_otters_markers(tmp_path, cells):
    room = Classroom.classic(tmp_path, cells=cells, release=False)
    assert "`fairmark import NOTEBOOK --as ASSIGNMENT`" in room.refusal("release", "hw", "--skip-audit")
    assert not room.release.exists()


def test_the_same_words_are_harmless_where_students_never_get_them(tmp_path):
    room = course(tmp_path, ["# SOLUTION\n### BEGIN SOLUTION --id x\nx = 1  # SOLUTION\n### END SOLUTION"])
    room.run("release", "hw")
    assert "x = 1" not in room.release.read_text()
