"""Failing inputs and kinds of wrong, for exercises with no list of mistakes."""

import numpy as np
import pandas as pd
import pytest

from fairmark.checks.examples.case import Case, judged
from fairmark.checks.examples.layout import identity
from fairmark.checks.examples.patterns import kind_of_result
from fairmark.checks.examples.search import Subject, calls_to, explain_failure
from fairmark.checks.examples.variations import fresh_cases
from fairmark.checks.observe.outcome import Outcome
from fairmark.checks.remote.responder import in_process
from fairmark.checks.values.tolerance import Tolerance

RNG = np.random.default_rng(0)


def cases_of(reference, inputs):
    return [Case(args, {}, reference(*args)) for args in inputs]


def explained(source, reference, inputs, *, known=True):
    """Each copy of the student's process is a new run of their source, as a fork made before judging is."""
    calls = []

    def connect():
        names = {"np": np}
        exec(source, names)
        link = in_process(names)
        return lambda request, answer: calls.append(request) or link(request, answer)

    cases, fresh = cases_of(reference, inputs), calls_to("f", connect)
    run = fresh()
    trials = [judged(case, run(case.args, {}), Tolerance()) for case in cases]
    found = explain_failure(Subject("f", fresh, reference if known else None, run=run), trials)
    assert len(calls) - len(cases) <= 70
    if found.case:
        assert identity(found.case) not in map(identity, cases)
    return found, "\n".join(found.all_lines)


def search(x, seq):
    return sum(item < x for item in seq)


SEARCHES = [(42, (-5, 10, 30, 57, 90, 99)), (30, [-5, 10, 30, 57, 90]), (7, [12, 50]), (100, []), (3, (1, 2))]


def test_an_example_is_small_and_keeps_the_order():
    found, text = explained("f = lambda x, seq: sum(item <= x for item in seq)", search, SEARCHES)
    x, seq = found.case.args
    assert seq == [x] != [30]
    assert "off by one: too large" in text
    assert "only when there is a tie: argument 1 equals a value in argument 2" in text


def test_a_tie_is_not_blamed_in_a_table():
    sales = pd.DataFrame({"id": range(10, 15), "shop": list("abcde"), "n": [3, 5, 7, 8, 9]})
    inputs = [(sales, 4), (sales.assign(shop="a"), 6)]
    source = "f = lambda t, k: t[t.n >= (4 if t.shop.nunique() == 1 else k)]"
    _, text = explained(source, lambda t, k: t[t.n >= k], inputs)
    assert "should have" in text and "a tie" not in text


def test_a_scored_input_that_is_already_smallest_is_varied():
    found, text = explained("f = lambda x, seq: sum(i < x for i in seq) + 0 * seq[0]", search, SEARCHES)
    assert found.example == "f(3, [])"
    assert "only when argument 2 is empty" in text


def test_the_only_failing_input_is_not_shown_if_it_is_scored():
    found, text = explained("f = lambda a: len(a) + 0 * a[0]", len, [([],), ([4, 2, 9],), ([7],)])
    assert (found.example, found.case) == ("", None)
    assert text.startswith("`f` raised IndexError on a hidden input.")
    assert "the input is empty" in text


def test_a_count_never_passes_the_length():
    def top(items, k):
        return sorted(items)[::-1][:k]

    inputs = [(RNG.permutation(90)[:n].tolist(), k) for n, k in [(30, 12), (9, 9), (14, 5)]]
    found, text = explained("f = lambda items, k: sorted(items)[-k:]", top, inputs)
    items, k = found.case.args
    assert k == len(items) == len(set(items)) == 2
    assert "in reverse order" in text


def test_linked_dimensions_shrink_together():
    def scores(w, X):
        return (w.T @ X).mean()

    inputs = [(RNG.normal(size=(d, 1)), RNG.normal(size=(d, m))) for d, m in [(40, 70), (90, 50), (60, 60)]]
    found, _ = explained("f = lambda w, X: (w.T @ X).sum()", scores, inputs)
    w, X = found.case.args
    assert (w.shape, X.shape) == ((2, 1), (2, 2))
    assert eval(found.example, {"np": np, "f": scores}) == pytest.approx(found.case.expected)


def test_records_keep_their_fields():
    def oldest(people):
        return max(people, key=lambda person: person[1])[0]

    inputs = [
        ([(f"p{i}", int(age)) for i, age in enumerate(RNG.permutation(60)[:n] + 18)],) for n in (25, 40)
    ]
    found, _ = explained("f = lambda people: max(people)[0]", oldest, inputs)
    assert [tuple(map(type, person)) for person in found.case.args[0]] == [(str, int)] * 2
    assert all(age >= 18 for _, age in found.case.args[0])


def test_text_is_cut_between_words_and_an_option_is_left_whole():
    def count(text, case):
        return len(set((text.lower() if case == "ignore" else text).split()))

    texts = ["the cat saw the other cat and The dog", "one two three four five six", "a rose is a flower"]
    found, _ = explained("f = lambda text, case: len(text.split())", count, [(t, "ignore") for t in texts])
    text, case = found.case.args
    assert (len(text.split(" ")), len(set(text.split())), case) == (2, 1, "ignore")


def test_a_graph_keeps_its_edges_inside_it():
    def degrees(graph):
        return sum(map(len, graph.values()))

    graphs = [({i: [(i + 1) % n, (i + 2) % n][: 1 + i % 2] for i in range(n)},) for n in (6, 9, 12)]
    found, _ = explained("f = len", degrees, graphs)
    (graph,) = found.case.args
    assert {node for edges in graph.values() for node in edges} <= set(graph)


def test_a_table_loses_rows_and_keeps_its_columns():
    def total(table):
        return table["fare"].sum()

    tables = [(pd.DataFrame({"name": "x", "fare": RNG.integers(5, 900, n)}),) for n in (50_000, 90_000, 0)]
    trials = [
        judged(case, Outcome(case.args[0]["fare"].max()), Tolerance()) for case in cases_of(total, tables)
    ]
    subject = Subject("f", lambda: lambda args, _: Outcome(args[0]["fare"].max()), total)
    (table,) = explain_failure(subject, trials).case.args
    assert (list(table), list(table.index)) == (["name", "fare"], [0, 1])


VECTORS = [(RNG.normal(size=n).round(2),) for n in (5, 8, 3)]
MATRICES = [(RNG.normal(size=shape).round(2),) for shape in [(3, 3), (2, 5), (4, 4), (6, 2)]]


@pytest.mark.parametrize(
    ("body", "reference", "inputs", "said"),
    [
        ("a.sum() / len(a) ** 2", np.mean, MATRICES, "only when the input is not square"),
        ("60 * a.mean()", np.mean, VECTORS, "the right result times 60"),
        ("(a.min(), -a.max())", lambda a: (a.min(), a.max()), VECTORS, "Part 2 is the right result times -1"),
        ("2 * a.T", lambda a: 2 * a, MATRICES, "the right result, transposed"),
        ("a.cumsum()[:-1]", np.cumsum, VECTORS, "off by one: the last item is missing"),
        ("a.size - 1", np.size, VECTORS, "off by one: too small"),
    ],
)
def test_kinds_of_wrong(body, reference, inputs, said):
    assert said in explained(f"f = lambda a: {body}", reference, inputs)[1]


def test_no_kind_is_claimed_without_a_pattern():
    assert len(explained("f = np.median", np.mean, VECTORS[:2])[0].lines) == 2
    assert kind_of_result(6.0, 2.5) == kind_of_result(None, [1, 2]) == kind_of_result("ab", 3) == ""


def test_a_function_that_remembers_cannot_repeat_a_scored_input():
    source = "seen = []\ndef f(x, seq):\n    seen.append(seq)\n    raise ValueError(seen)"
    found, text = explained(source, search, SEARCHES)
    assert f"ValueError: [{found.case.args[1]!r}]\n" in text


def test_an_exceptions_own_name_is_not_repeated():
    source = (
        "def f(a):\n    if not a:\n        raise type('Saw' + str(a), (Exception,), {})\n    return len(a)"
    )
    assert "raised an exception on" in explained(source, len, [([],), ([4, 2],)])[1]


def test_a_function_that_is_wrong_only_when_called_again():
    source = "def f(items, kept=[]):\n    kept += items\n    return len(kept)"
    assert "right the first time" in explained(source, len, [([5, 3, 9],), ([8, 1, 4, 7, 2],)])[1]


def test_with_no_reference_only_a_call_that_raises_is_shrunk():
    assert explained("f = lambda x, seq: -1", search, SEARCHES, known=False)[0].example == ""
    found, text = explained("f = lambda x, seq: seq[9]", search, SEARCHES[:3], known=False)
    assert len(found.case.args[1]) == 2
    assert "right result" not in text


def test_fresh_cases_are_new_allowed_and_repeatable():
    known = cases_of(search, SEARCHES)
    made = fresh_cases(known, search, 30)
    assert len(set(map(identity, made)) - set(map(identity, known))) == 30
    assert all(list(c.args[1]) == sorted(set(c.args[1])) and c.expected == search(*c.args) for c in made)
    assert made == fresh_cases(known, search, 30)


def test_a_complex_result_is_not_judged_by_its_real_part(recwarn):
    _, text = explained("f = lambda x: x + 1.0", lambda x: x + 1j, [(1,), (5,)])
    assert "It goes wrong on" in text and "off by one" not in text and not recwarn
