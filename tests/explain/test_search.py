"""The search itself, on small programs of our own, with the copy's helper run in this process."""

import gc
import json
import random
import signal
import sys

import pytest

from fairmark.checks.examples.case import Case
from fairmark.checks.source.magics import parse_python
from fairmark.checks.values.tolerance import Tolerance
from fairmark.explain import search
from fairmark.explain.edits import Editor
from fairmark.explain.in_copy import Trials
from fairmark.explain.probes import Probe, decoded
from fairmark.explain.program import Edit, tidied
from fairmark.explain.repair import Repair
from fairmark.explain.screen import Screen
from fairmark.explain.search import Search

RUNS = """\
def f(items):
    best = run = 0
    for i in range(len(items)):
        if i > 0 and items[i] > items[i - 1]:
            run += 1
        else:
            run = 1
        best = max(best, run)
    return best"""
SQUARES = (
    "def f(items):\n    out = []\n    for item in items:\n        out.append(item * item)\n    return out"
)
SMALL = SQUARES.replace("out.append(item * item)", "out.append(item == 1 or item == 2 or item == 3)")
TALLY = """\
class Tally:
    def __init__(self):
        self.total = 0
    def add(self, item):
        self.total += item
def f(items):
    tally = Tally()
    for item in items:
        tally.add(item)
    return tally.total"""
_rng = random.Random(0)
LISTS = [[], [4], *([_rng.randrange(6) for _ in range(_rng.randrange(2, 7))] for _ in range(22))]


@pytest.fixture(autouse=True, scope="module")
def _frozen_heap():
    """As in a fork server. Collecting all of pytest's objects would use up a trial's time."""
    gc.freeze()
    yield
    gc.unfreeze()


def function(source):
    names = {}
    exec(source, names)
    return names["f"]


def probes_of(solution):
    cases = [Case((items,), {}, function(solution)(list(items))) for items in LISTS]
    return [Probe.of_case("f", case, Tolerance(), "test" if n < 8 else "") for n, case in enumerate(cases)]


def repaired(wrong, probes, solution="", stub="", given=()):
    screen, start = Screen(probes, Trials(dict(given))), Repair.of(wrong)
    tried = screen.measure(start.program, range(len(probes)))
    return Search(start, tried, Editor(solution, stub, list(given)), screen, lambda text: True).run(), screen


@pytest.mark.parametrize(
    ("right", "old", "new", "line", "label"),
    [
        (RUNS, "] > items", "] >= items", 4, "`>=` for `>`"),
        (RUNS, "max(", "min(", 8, "`min` for `max`"),
        (RUNS, "\n    return", "\n        return", 9, "a line indented too far"),
        (RUNS, "range(len(items))", "len(items)", 3, "a missing `range(…)`"),
        (RUNS, "return best", "return run", 9, "a wrong name"),
        (SQUARES, "out.append", "out = out.append", 4, "a use of what `append` returns"),
        (SMALL, "item == 2 or item == 3", "2 or 3", 4, "`or` between values, not between comparisons"),
        (TALLY, "self.total = 0", "total = 0", 3, "a missing `self.`"),
        (TALLY, "add(self, ", "add(", 4, "a method without `self`"),
        (SQUARES, "append", "apend", 4, "a misspelt name"),
        (SQUARES, "\n    return out", "", 4, "a missing `return`"),
        (SQUARES.replace("out", "größe"), "* item", "+ item", 4, "`+` for `*`"),
    ],
)
def test_a_slip_is_found_and_named_without_the_solution(right, old, new, line, label):
    repair, _ = repaired(right.replace(old, new), probes_of(right))
    assert (repair.lines, repair.label) == ((line,), label)


def test_a_fragment_of_the_solution_takes_the_students_names():
    wrong = "def f(xs):\n    res = []\n    for x in xs:\n        res.append(x)\n    return res"
    solution = SQUARES.replace("item * item", "item % 3 + 7")
    assert repaired(wrong, probes_of(solution))[0] is None
    repair, _ = repaired(wrong, probes_of(solution), solution)
    assert repair.changed_lines()[1].strip() == "res.append(x % 3 + 7)"


def test_the_solution_never_takes_the_place_of_the_whole_answer():
    solution = "def f(items):\n    return sum(items) + len(items)"
    assert repaired("def f(items):\n    return 0", probes_of(solution), solution)[0] is None


def test_random_slips_are_repaired_by_programs_that_are_really_right():
    start, probes, rng = Repair.of(RUNS), probes_of(RUNS), random.Random(1)
    slips = [edit for edit in Editor().edits(start.program) if edit.cost < 1.5]
    unseen = [[rng.randrange(9) for _ in range(rng.randrange(9))] for _ in range(50)]
    found = [repaired(start.then(edit).program.text, probes, RUNS)[0] for edit in rng.sample(slips, 8)]
    assert sum(map(bool, found)) >= 6
    for repair in filter(None, found):
        assert list(map(function(repair.program.text), unseen)) == list(map(function(RUNS), unseen))


def test_nearly_every_edit_is_python():
    program = tidied(RUNS)
    edits = Editor(SQUARES).edits(program)
    assert sum(parse_python(program.edited(edit).text) is None for edit in edits) < len(edits) / 50


def test_an_edit_may_not_empty_a_tests_loop_or_touch_what_the_stub_gave():
    looping = [Probe.of_test("for item in items:\n    assert item == 99", "test")]
    assert repaired("items = [1] * (1 + 0)", looping)[0] is None
    given = "limit = 1 - 0.5"
    program = tidied(f"{given}\nx = 2")
    assert {edit.line for edit in Editor().edits(program)} == {1, 2}
    edits = Editor(f"{given}\nx = 3", given).edits(program)
    assert edits and all(given in program.edited(edit).text for edit in edits)


def test_with_no_fresh_case_two_possible_lines_give_none():
    test = [Probe.of_test("assert f(5) == 8", "test")]
    assert repaired("def f(x):\n    x = x + 1\n    return x + 1", test)[0] is None
    assert repaired("def f(x):\n    return x + 2", test)[0].lines == (2,)


def test_runaway_code_is_bounded_by_a_count_that_repeats(monkeypatch):
    monkeypatch.setattr(search, "MOST_TRIALS", 300)
    wrong = "def f(items):\n    n = 0\n    while n < 5:\n        items.reverse()\n    return 'no'"
    (first, screen), (second, again) = (repaired(wrong, probes_of(RUNS)) for _ in range(2))
    assert first is second is None
    assert 300 <= screen.spent == again.spent < 2000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mappings against the limit")
def test_an_edit_that_takes_much_memory_is_stopped():
    program = tidied("def f(items):\n    return len(bytes(1))")
    at = program.text.index("1")
    edits = [Edit(at, at + 1, size, 2, "", 1) for size in ("2**20", "2**28")]
    small, large = Screen(probes_of(RUNS), Trials({})).run(program, edits, [0])
    assert (small.outcomes[0], large.outcomes[0]) == ({"value": 2**20}, {"stopped": True})


def test_no_trial_sees_what_another_did_to_a_given_table():
    right = "def f(items):\n    return [TABLE[item] for item in items]"
    table = dict(enumerate("abcdef"))
    probes = probes_of(f"TABLE = {table}\n{right}")
    repair, _ = repaired(right.replace("[item]", ".pop(item)"), probes, right, given={"TABLE": table})
    assert repair.program.text == right
    assert len(table) == 6


def test_each_probe_has_the_whole_time_and_no_collector_callback():
    def state():
        left = signal.getitimer(signal.ITIMER_VIRTUAL)[0]
        signal.setitimer(signal.ITIMER_VIRTUAL, 10)  # as if this call had used most of the time
        return [left > 50, len(gc.callbacks)]

    trials, before = Trials({"f": lambda items: state()}), list(gc.callbacks)
    trials(json.dumps({"op": "load", "probes": [probe.request() for probe in probes_of(RUNS)]}))
    request = {"text": "", "edits": [(0, 0, "")], "limits": [(0, 99), (1, 99)], "seconds": 99, "detail": 0}
    (outcome,) = json.loads(trials(json.dumps({"op": "try", **request})))["outcomes"]
    assert decoded(outcome) == {"value": [True, 0]}
    assert gc.callbacks == before


def test_the_timer_does_not_break_off_an_import(tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text("import signal\nsignal.raise_signal(signal.SIGVTALRM)\nN = 7")
    monkeypatch.syspath_prepend(tmp_path)
    program = tidied("def f(items):\n    from slow_to_load import N\n    return N")
    assert Screen(probes_of(RUNS), Trials({})).each(program, [0]).outcomes[0] == {"value": 7}


def test_work_in_a_library_counts_as_trials():
    screen = Screen(probes_of(RUNS), Trials({"library": lambda: [(lambda: 0)() for _ in range(9000)]}))
    screen.each(tidied("def f(items):\n    library()"), [0])
    assert 9 < screen.spent < 12


def test_an_edit_that_was_not_needed_can_be_taken_out():
    start = Repair.of(SQUARES)
    by_label = {edit.label: edit for edit in Editor().edits(start.program)}
    one = start.then(by_label["a list for a tuple"])
    other = next(edit for edit in Editor().edits(one.program) if edit.label == "`*` for `+`")
    shorter = one.then(other).without(0)
    assert (shorter.program.text, shorter.lines) == (SQUARES.replace("*", "+"), (4,))


def test_tidying_keeps_each_lines_number_and_a_strings_blank_lines():
    assert tidied("\n# why\n%time x = 1\n\ny = 2  \r\n").origins == [3, 5]
    assert tidied("x = '''a\n\n# b'''").text == "x = '''a\n\n# b'''"


def test_a_misnamed_method_is_found():
    repair, _ = repaired(TALLY.replace("__init__", "_init_"), probes_of(TALLY), TALLY)
    assert (repair.lines, repair.label) == ((2,), "a misnamed method")


def test_a_wrong_variable_is_blamed_where_it_is_set_and_not_where_it_is_used():
    solution = "def f(items):\n    return [item - sum(items[1:]) for item in items]"
    wrong = "def f(items):\n    rest = sum(items)\n    return [item - rest for item in items]"
    assert repaired(wrong, probes_of(solution), solution)[0].lines == (2,)


def test_a_swapped_pair_keeps_its_brackets():
    right = (
        "def f(items):\n    out = []\n    for i, item in enumerate(items):\n        out.append((i, item))\n"
    )
    right += "    return out"
    repair, _ = repaired(right.replace("(i, item))", "(item, i))"), probes_of(right))
    assert repair.program.text == right
