"""Each kind of value: it crosses whole, agrees with its fair forms, and says what differs."""

import copy
import datetime as dt
import json
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sympy

from fairmark.checks.values import wire, wording
from fairmark.checks.values.compare import difference, fingerprint, flat_numbers, has_nan, numeric
from fairmark.checks.values.families import family_of, fits
from fairmark.checks.values.fault import Problem, Step, Way
from fairmark.checks.values.handlers.printed import Printed
from fairmark.checks.values.show import describe, show
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.values.words import told

Point = namedtuple("Point", "x y")
OSLO = ZoneInfo("Europe/Oslo")


@dataclass(frozen=True)
class Box:
    width: float
    tags: tuple


def sent(value):
    return wire.decode(json.loads(json.dumps(wire.encode(value))))


def differs(got, expected, **options):
    return told(sent(got), sent(expected), Tolerance(**options))


def every_dtype():
    days = pd.date_range("2024-03-30", periods=3)
    return pd.DataFrame(
        {
            "int": np.array([1, 2, 3], "int8"),
            "float": [0.5, np.nan, 2],
            "text": ["a", None, "é"],
            "object": pd.Series(["a", "b", "c"], dtype=object),
            "mixed": [1, "b", [2.0]],
            "string": pd.array(["a", None, "c"], dtype="string"),
            "category": pd.Categorical(["x", None, "y"], ["y", "x", "z"], ordered=True),
            "Int": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "boolean": pd.array([True, None, False]),
            "when": days,
            "zoned": days.tz_localize(OSLO),
            "date": days.date,
            "lasts": pd.to_timedelta([1, None, 3], "h"),
            "month": days.to_period("M"),
            "bin": pd.cut([1, 5, 9], 3),
            "interval": pd.interval_range(0, 3),
            "sparse": pd.arrays.SparseArray([0, 0, 1]),
        }
    )


TRIPS = pd.DataFrame({"city": ["b", "a", "c", "a"], "fare": [2.5, 1.0, np.nan, 4.0], "n": [1, 2, 3, 4]})
TABLES = [
    every_dtype(),
    every_dtype().iloc[:0],
    every_dtype().set_index(["text", "when"]),
    pd.DataFrame(index=[3, 4]),
    pd.DataFrame([[1, 2]], columns=["a", "a"]),
    TRIPS.groupby("city").agg(["min", "max"]),
    pd.DataFrame({"a": [1, 2]}, index=pd.date_range("2024", periods=2, freq="MS")),
]
SAMPLES = [
    *(None, ..., True, 10**40, 0.1, 2j, Fraction(1, 3), Decimal("1.10"), np.longdouble(1) / 3, np.bool_(1)),
    *("é\n", b"\0", bytearray(b"a"), Printed("a \n"), slice(1, None), int, np.float32, np.dtype("U3")),
    *([], [1, [2]], (1, "a"), deque([1], 3), range(1, 9, 2), {1, "a"}, frozenset([(1, 2)]), set()),
    *({"a": {2: 3}}, dict.fromkeys(range(200)), Counter("aab"), OrderedDict(a=1), defaultdict(list, a=[1])),
    *({1: 2}.keys(), {1: [2]}.items(), {float("nan"): 1}),
    *(
        dt.date(2024, 2, 29),
        dt.datetime(2024, 10, 27, 2, 30, tzinfo=OSLO, fold=1),
        dt.time(1, 2),
        dt.timedelta(-1, 5),
    ),
    *(
        np.datetime64("2024-01"),
        np.timedelta64(3, "D"),
        pd.Timestamp("2024-01-01 00:00:00.000000001", tz="UTC"),
    ),
    *(pd.Timedelta(5), pd.NaT, pd.NA, pd.Period("2024Q1"), pd.Interval(0, 1)),
    *(np.array(["ab", "c"]), np.array([b"a"]), np.array([[1, "a"]], object), np.array(["2024"], "M8[D]")),
    *(
        np.array([(1, "a")], [("n", int), ("s", "U2")]),
        np.ma.array([1, 2], mask=[0, 1]),
        np.array(["a"], "T"),
    ),
    *(sp.csr_matrix(np.eye(2)), sp.dok_array(np.eye(2)), sp.dia_array(np.eye(2)), sp.lil_matrix(np.eye(2))),
    *(TRIPS.fare, TRIPS.city.value_counts(), TRIPS.columns, TRIPS.city.unique(), *TABLES),
    *(np.random.default_rng(1), np.random.RandomState(1), random.Random(1)),
]


@pytest.mark.parametrize("value", SAMPLES, ids=lambda value: type(value).__name__)
def test_it_crosses_whole_and_agrees_with_itself(value):
    back = sent(value)
    assert type(back) is type(value)
    assert json.dumps(wire.encode(back)) == json.dumps(wire.encode(value))
    for options in ({}, {"order": False}, {"exact_type": True}):
        assert told(back, value, Tolerance(**options)) == ""
    assert (show(back), describe(back), repr(fingerprint(back))) == (
        show(value),
        describe(value),
        repr(fingerprint(value)),
    )
    assert fits(back, family_of(value))
    has_nan(back)


def test_any_two_kinds_can_be_compared():
    """The only samples that are alike are the forms of some numbers."""
    for got in SAMPLES:
        for expected in SAMPLES:
            if got is not expected and not told(got, expected, Tolerance(), secret=True):
                np.testing.assert_allclose(flat_numbers(got), flat_numbers(expected))


@pytest.mark.parametrize("table", TABLES)
def test_pandas_own_test_finds_a_table_unchanged(table):
    pd.testing.assert_frame_equal(sent(table), table)


def test_a_generator_goes_on_from_where_it_was():
    for generator in (np.random.default_rng(5), np.random.RandomState(5), random.Random(5)):
        generator.random()
        assert sent(generator).random() == generator.random()


def test_a_record_is_rebuilt_as_its_namesake():
    tree = wire.encode([Box(1.0, ("a",)), Point(1, 2)])
    box, point = wire.decode(tree, classes={"Box": Box, "Point": Point})
    assert (box, type(point)) == (Box(1.0, ("a",)), Point)
    box, point = copy.deepcopy(wire.decode(tree))
    assert (box.width, point.y, show(box)) == (1.0, 2, "Box(width=1.0, tags=('a',))")


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (TRIPS[["n", "fare", "city"]], TRIPS),
        (TRIPS.astype({"city": "category", "fare": "Float64", "n": "Int32"}), TRIPS),
        (TRIPS.astype({"n": float, "city": object}), TRIPS.convert_dtypes()),
        (TRIPS.dropna().reset_index(drop=True), TRIPS.dropna()),
        (TRIPS.sort_values("fare"), TRIPS.sort_values("fare", ignore_index=True)),
        (TRIPS.groupby("city").size(), TRIPS.city.value_counts().sort_index()),
        (TRIPS.fare.to_numpy(), TRIPS.fare),
        (TRIPS.fare, TRIPS.fare.to_numpy()),
        ({"a": TRIPS.n}, {"a": [1, 2, 3, 4]}),
        (TRIPS.columns, ["city", "fare", "n"]),
        (["b", "a", "c"], TRIPS.city.unique()),
        (every_dtype().date, every_dtype().when.rename("date")),
        (Fraction(1, 3), Fraction(1, 3)),
        (1 / 3, Fraction(1, 3)),
        ([Fraction(1, 2)], [0.5]),
        (Decimal("1.10"), Decimal("1.1")),
        (pd.Timestamp("2024-01-02"), dt.date(2024, 1, 2)),
        (dt.datetime(2024, 1, 1, 1, tzinfo=OSLO), pd.Timestamp("2024-01-01", tz="UTC")),
        (np.timedelta64(1, "D"), dt.timedelta(1)),
        (frozenset([0.1 + 0.2, 1]), {0.3, 1}),
        ({0.1 + 0.2: "a"}, {0.3: "a"}),
        (Counter("aab"), {"b": 1, "a": 2}),
        ((1, 2), Point(1, 2)),
        (["a", "b"], np.array(["a", "b"])),
        (np.array([1, np.nan]), np.ma.array([1, 7], mask=[0, 1])),
        (np.eye(2), sp.csr_array(np.eye(2))),
        (sp.eye(10**5, format="csc"), sp.eye(10**5, format="csr")),
        ("a  \nb\n\n", Printed("a\nb")),
    ],
)
def test_fair_forms_agree(got, expected):
    assert differs(got, expected) == ""


@pytest.mark.parametrize(
    ("got", "expected", "words", "outline"),
    [
        (
            TRIPS.rename(columns={"n": "N"}),
            TRIPS,
            "lacks the column 'n', and should not have the column 'N'",
            "lacks the column 'n'.",
        ),
        (TRIPS.dropna(), TRIPS, "has 3 rows, but should have 4", "has too few rows"),
        (
            TRIPS.fillna(0),
            TRIPS,
            "at row 2 (counting from 0) it holds 0.0, and should hold a missing value",
            "column 'fare'.",
        ),
        (TRIPS[::-1], TRIPS, "right rows, but in the wrong order", "wrong order"),
        (TRIPS.set_index("city"), TRIPS, "has 'city' as its index", "as its index"),
        (TRIPS.astype({"n": str}), TRIPS, "holds the text '1', and should hold 1", "column 'n'."),
        (
            TRIPS.set_index("city").n.reset_index(drop=True),
            TRIPS.set_index("city").n,
            "differs in the index",
            "the index",
        ),
        (
            pd.Series([5, 1]).value_counts(),
            pd.Series([5, 2]).value_counts(),
            "differs in the index",
            "the index",
        ),
        (pd.Series({2020: 1}), pd.Series({2021: 1}), "differs in the index", "the index"),
        (
            TRIPS.to_numpy(),
            TRIPS,
            "should be a table of 4 rows and 3 columns",
            "is an array, but should be a table",
        ),
        (
            [TRIPS[["n"]]],
            [TRIPS[["n"]].set_axis(["m"], axis=1)],
            "Item 1 of the result lacks",
            "Something in the result",
        ),
        ([], np.ones(2), "is an empty list", "should be an array"),
        ([2, 1], [1, 2], "right items in the wrong order", "wrong order"),
        ([[1], [2]], [1, 2], "Item 1 of the result is a list", "should be a single number"),
        ([[1, 2]], [[1], [2]], "has 1 item, but should have 2", "too few items"),
        (3, [3], "is a single number", "should be a list"),
        ([2**63 + 1, -1], [2**63, -1], "Item 1", "not right"),
        (Decimal("1000000.01"), Decimal("1000000.02"), "should be Decimal('1000000.02')", "not right"),
        (np.array([1, 7]), np.ma.array([1, 7], mask=[0, 1]), "at [1] it holds 7", "right shape"),
        ({1, 2}, {1, 3}, "lacks 3", "lacks an item"),
        ([1], {1}, "should be a set", "should be a set"),
        ("a\nb\nc", "a\nB\nc", "line 2, which is 'b', but should be 'B'", "differs on line 2."),
        ("", Printed("total 3\n"), "nothing was printed", "nothing was printed."),
        (
            dt.datetime(2024, 1, 1),
            dt.datetime(2024, 1, 1, tzinfo=OSLO),
            "should have a time zone",
            "time zone",
        ),
        (Box(1.0, ()), Box(2.0, ()), "The result's `width` is 1.0", "not right"),
        (sp.eye(9) * 2, sp.eye(9), "at [0, 0] it holds 2.0", "not right"),
    ],
)
def test_it_says_what_differs(got, expected, words, outline):
    assert words in differs(got, expected)
    assert outline in told(got, expected, Tolerance(), secret=True)


def test_rows_in_any_order():
    assert not differs(TRIPS[::-1], TRIPS, order=False)
    assert not differs(every_dtype()[::-1], every_dtype(), order=False)
    assert "in any order" in differs(TRIPS.assign(n=[2, 1, 3, 4]), TRIPS, order=False)
    # Rounding errors in one column must not decide which rows are paired.
    noisy = pd.DataFrame({"a": [0.3, 0.1 + 0.2], "b": [1.5, 2.5]})
    assert not differs(noisy.assign(b=[2.5, 1.5]), noisy, order=False)
    assert not differs([("b", 0.1 + 0.2), ("a", 1)], [("a", 1), ("b", 0.3)], order=False)
    assert differs([(2, 1)], [(1, 2)], order=False)
    assert differs([1, 1, 2], [1, 2, 2], order=False)
    assert differs(np.array([[2, 1], [3, 4]]), np.array([[3, 4], [1, 2]]), order=False)


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        ((1,), [1]),
        (1.0, 1),
        ([True], [1]),
        ({1.0}, {1}),
        ({1.0: 1}, {1: 1}),
        (np.ones(2), np.ones(2, int)),
        (TRIPS.astype({"n": float}), TRIPS),
    ],
)
def test_exact_types_on_request(got, expected):
    assert not differs(got, expected)
    assert differs(got, expected, exact_type=True)


def test_every_use_reads_a_value_alike():
    assert numeric(TRIPS.n).tolist() == flat_numbers({"a": TRIPS.n}).tolist() == [1, 2, 3, 4]
    assert fits(Fraction(1, 3), family_of(Fraction(1, 3)))
    assert (sent(np.array(["a", "b", "a"])) == "a").sum() == 2
    assert has_nan({"a": TRIPS})
    assert not told(0.5, sympy.Rational(1, 2), Tolerance())


def test_a_fault_is_data():
    fault = difference({"a": [1, (2, 3)]}, {"a": [1, (2, 4)]}, Tolerance())
    assert (fault.problem, fault.got, fault.expected) == (Problem.VALUE, 3, 4)
    assert fault.place == [Step(Way.ENTRY, "a"), Step(Way.ITEM, 2), Step(Way.PART, 2)]
    assert wording.sentence(fault) == "Part 2 of item 2 of the result's entry 'a' is 3, but should be 4."
    assert wording.secret_sentence(fault, "`x`") == "Something in `x` is not right."


def test_every_problem_has_its_words():
    assert set(wording._WORDS) == set(Problem)


def test_keys_that_share_a_hash_are_refused():
    with pytest.raises(wire.WireError, match="same hash"):
        wire.decode(["set", [(2**61 - 1) * i for i in range(20_000)]])


def test_a_fault_deep_in_a_nest_is_found():
    def nest(leaf):
        for level in range(50):
            leaf = [str(level), leaf]
        return leaf

    assert "is 1, but should be 2" in differs(nest(1), nest(2))


@pytest.mark.parametrize("keys", [["town"], ["town", "year"]])
@pytest.mark.parametrize("columns", ["n", ["n"]], ids=["series", "table"])
def test_an_index_counts_by_its_labels_and_not_its_name(keys, columns):
    table = pd.DataFrame({"town": ["Ayr", "Ely"], "year": [2020, 2021], "n": [3, 4]})
    expected = table.set_index(keys)[columns]
    renamed = expected.rename_axis([f"{key} name" for key in keys])

    assert not differs(renamed, expected)
    assert not differs(renamed[::-1], expected, order=False)
    assert "should be indexed by 'town'" in differs(renamed, expected, exact_type=True)
    assert "differs in the index" in differs(renamed.rename(index={"Ely": "Rye"}), expected)
    assert "holds 4, and should hold 3" in differs(renamed + 1, expected)
