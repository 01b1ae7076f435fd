"""The three verdicts: the same, the right values in another form, and different."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from fairmark.checks.values import wire
from fairmark.checks.values.compare import OtherForm, judge
from fairmark.checks.values.handlers.printed import Printed
from fairmark.checks.values.tolerance import Tolerance
from fairmark.checks.values.wording import form_sentences, secret_sentence, sentence
from fairmark.judge.side_by_side import side_by_side
from tests.checks.values.test_plots import drawn


def verdict(got, expected, **stated):
    """ "same", "different", or the forms. Each verdict must also be fit to tell and to show."""
    got, expected = (wire.decode(wire.encode(value, convert=True)) for value in (got, expected))
    found = judge(got, expected, Tolerance(**stated))
    if found is None:
        return "same"
    if not isinstance(found, OtherForm):
        assert sentence(found) and secret_sentence(found)
        return "different"
    assert form_sentences(found)
    assert all(shown.text for shown in side_by_side([found]))
    return "+".join(sorted(form.value for form in found.faults))


SALES = pd.DataFrame(
    {"town": ["Oslo", "Lima", "Pune", "Graz"], "n": [5, 3, 3, 1], "fare": [2 / 3, 9.5, 4, 7]}
)
BY_TOWN = SALES.set_index("town")
FARES = BY_TOWN.fare
MONTHS = pd.Series([5.5, 7.0], pd.period_range("2024-01", periods=2, freq="M"))
DATED = pd.DataFrame({"day": ["2024-01-05", "2024-03-09"], "n": [1, 2]})
LONG = pd.Series([1, 2, 3], pd.MultiIndex.from_tuples([("a", "x"), ("a", "y"), ("b", "x")]))


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        (BY_TOWN.rename_axis("Town Name"), BY_TOWN, "same"),
        (FARES.rename("price"), FARES, "same"),
        (SALES.assign(helper=1), SALES, "spare-columns"),
        (SALES.assign(a=1, b=2, c=3, d=4), SALES, "mostly-spare+spare-columns"),
        (SALES.assign(helper=1, n=0), SALES, "different"),
        (SALES[::-1], SALES, "row-order"),
        (FARES.sort_index(), FARES, "row-order"),
        (SALES.iloc[[0, 2, 1, 3]], SALES, "tied-rows"),
        (SALES[::-1].assign(helper=1), SALES, "row-order+spare-columns"),
        (SALES.assign(n=[1, 3, 3, 5]), SALES, "different"),
        (SALES[:3], SALES, "different"),
        (SALES, SALES[:3], "different"),
        (SALES[["town", "n"]], SALES, "different"),
        (SALES.rename(columns={"n": "count"}), SALES, "names"),
        (SALES.rename(columns={"n": "count"})[::-1], SALES, "names+row-order"),
        (SALES.rename(columns={"n": "fare", "fare": "n"}), SALES, "different"),
        (SALES.assign(n=[1, 3, 3, 5]).rename(columns={"n": "count"}), SALES, "different"),
        (SALES, BY_TOWN, "layout"),
        (BY_TOWN, SALES, "layout"),
        (FARES.to_frame(), FARES, "layout"),
        (FARES, FARES.to_frame(), "layout"),
        (FARES.reset_index(), FARES, "layout"),
        (FARES.to_dict(), FARES, "layout"),
        (FARES, FARES.to_dict(), "layout"),
        (BY_TOWN.T, BY_TOWN, "layout"),
        (LONG.unstack(), LONG, "layout"),
        (LONG.unstack(fill_value=0), LONG, "layout"),
        (LONG, LONG.unstack(), "layout"),
        (FARES.tolist(), FARES, "labels+layout"),
        (FARES.reset_index(drop=True).round(2), FARES, "labels+rounded"),
        (FARES.tolist()[::-1], FARES, "different"),
        (FARES.set_axis(FARES.index[::-1]), FARES, "different"),
        (list(FARES.items()), FARES, "layout"),
        (SALES.to_dict("records"), SALES, "layout"),
        (MONTHS.set_axis(["2024-01", "2024-02"]), MONTHS, "labels"),
        (MONTHS.set_axis(pd.Index([1, 2], name="month")), MONTHS, "labels"),
        (MONTHS.set_axis(["2024-01", "2024-02"]) + 1, MONTHS, "different"),
        (MONTHS.shift(1, freq="M"), MONTHS, "different"),
        (DATED.assign(day=pd.to_datetime(DATED.day)), DATED, "as-text"),
        (DATED.assign(day=pd.to_datetime(DATED.day[::-1].to_numpy())), DATED, "different"),
        ("$1,200.50", 1200.5, "as-text"),
        ("1,200.60", 1200.5, "different"),
        ("5", 5, "different"),
        (SALES.n <= 3, pd.Series([True, True, True, False]), "different"),
        (SALES.n[::-1], SALES.n, "row-order"),
        (SALES.town[:1], "Oslo", "layout"),
        (SALES.town[:2], "Oslo", "different"),
        (SALES.round(2), SALES, "rounded"),
        (SALES.columns[::-1], SALES.columns, "order"),
        ([1, 2], {1, 2}, "layout"),
        ([1, 2, 2], {1, 2}, "different"),
        ({1, 2}, [1, 2], "layout"),
        ({2: 0, 1: 0}.keys(), [1, 2], "layout"),
        ({1, 2}, [1, 2, 2], "different"),
        ({1, 2, 3}, [1, 2, 2], "different"),
        ([2, 1], [1, 2], "different"),
        ({"a": 1, "b": 2}, {"a": 1}, "different"),
        ((SALES[::-1], 3), (SALES, 3), "row-order"),
        ((SALES[::-1], 4), (SALES, 3), "different"),
    ],
)
def test_tables_and_containers(got, expected, right):
    assert verdict(got, expected) == right


TRIPS = pd.DataFrame(
    {
        "town": ["Lima", "Lima", "Oslo", "Oslo", "Oslo", "Pune"],
        "year": [2020, 2021, 2020, 2021, 2021, 2021],
        "fare": [1 / 3, 2.5, 4.25, 7, 9.5, 2 / 7],
    }
)
MEANS = TRIPS.groupby(["town", "year"]).fare.mean()
WIDE = TRIPS.pivot_table("fare", "town", "year")
COUNTS = pd.crosstab(TRIPS.town, TRIPS.year)
SHARES = TRIPS.town.value_counts(normalize=True)
TIED = pd.DataFrame({"a": [1.001, 1.002, 1.003, 2.5], "b": [9.111, 5.222, 7.333, 1.444]})
SCORES = {"accuracy": 0.9559, "p": 0.0041, "name": "tree"}
RAIN = pd.DataFrame({"rain": np.random.default_rng(0).permutation([0] * 1200 + [*np.arange(800) / 7])})
RAIN["day"] = np.arange(2000) % 2
SHAPES = {
    "series": MEANS,
    "long": MEANS.reset_index(),
    "wide": WIDE,
    "flat": WIDE.reset_index(),
    "turned": WIDE.T,
    "melted": WIDE.reset_index().melt("town"),
    "named": TRIPS.pivot_table(["fare"], "town", "year"),
    "by row": WIDE.to_dict("index"),
    "by column": WIDE.to_dict(),
}


def changed(value, change):
    if isinstance(value, dict):
        return {key: changed(inner, change) for key, inner in value.items()}
    if isinstance(value, float):
        return change(value)
    return value.map(lambda each: changed(each, change)) if hasattr(value, "map") else value


@pytest.mark.parametrize("ours", list(SHAPES)[:7])
@pytest.mark.parametrize("theirs", SHAPES)
def test_the_same_values_under_the_same_labels_are_never_wrong_in_any_shape(theirs, ours):
    got, expected = SHAPES[theirs], SHAPES[ours]
    if {theirs, ours} <= {"series", "long", "melted"} and "melted" in (theirs, ours):
        got, expected = got.dropna(), expected.dropna()  # in one layout, a blank row is a row too many
    assert verdict(got, expected) != "different"
    assert "rounded" in verdict(changed(got, lambda number: round(number, 2)), expected)
    swapped = changed(got, lambda number: {2.5: 4.25, 4.25: 2.5}.get(number, number))
    assert verdict(swapped, expected) == "different"
    assert verdict(changed(got, lambda number: np.nan if number == 2.5 else number), expected) == "different"


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        (SALES.melt("town"), SALES, "layout"),
        (SALES, SALES.melt("town"), "layout"),
        (TRIPS.groupby(["town", "year"]).size(), COUNTS, "layout"),
        (TRIPS.groupby(["town", "year"]).size()[1:], COUNTS, "different"),
        (WIDE, MEANS[:2], "different"),
        (FARES.to_dict(), FARES[:3], "different"),
        (FARES[::-1].to_dict(), FARES, "layout+row-order"),
        (FARES, list(FARES.items()), "layout"),
        (SALES.to_dict("list"), SALES, "layout"),
        (BY_TOWN.agg(["mean"]), BY_TOWN.mean(), "layout"),
        (TRIPS.pivot_table("fare", "town", "year", margins=True), WIDE, "spare-columns+spare-totals"),
        (pd.crosstab(TRIPS.year, TRIPS.town, margins=True), COUNTS, "layout+spare-columns"),
        (pd.concat([FARES, pd.Series({"Gesamt": FARES.sum()})]), FARES, "spare-totals"),
        (pd.concat([FARES, pd.Series({"Bonn": 5})]), FARES, "different"),
        (WIDE, TRIPS.pivot_table("fare", "town", "year", margins=True), "different"),
        (SHARES * 100, SHARES, "percent"),
        (SHARES, SHARES * 100, "percent"),
        ((SHARES * 100).round(1)[::-1], SHARES, "percent+rounded+row-order"),
        ("33.3%", 1 / 3, "as-text+percent+rounded"),
        (SHARES.map("{:.1%}".format), SHARES * 100, "as-text+rounded"),
        (100, 1, "different"),
        (250.0, 2.5, "different"),
        (33.4, 1 / 3, "different"),
        (TIED.round(2)[::-1], TIED, "rounded+row-order"),
        (TIED.round(2).assign(b=[1.44, 5.22, 7.33, 9.11]), TIED, "different"),
        ({"accuracy": 0.96, "p": 0.0, "name": "tree"}, SCORES, "rounded"),
        ({"accuracy": 0.9559, "p": 0.0, "name": "tree"}, SCORES, "different"),
        ({"n": 500.0, "p": 0.0}, {"n": 500.0, "p": 0.04}, "different"),
        (FARES.map("${:,.2f}".format)[::-1], FARES, "as-text+rounded+row-order"),
        (FARES, FARES.map("${:,.2f}".format), "as-text+unrounded"),
        (FARES.round(2).map("${}".format), FARES.map("${:,.2f}".format), "as-text"),
        (pd.Series(["12A", "3B"]), pd.Series(["12B", "3A"]), "different"),
        (pd.Series(["7", "12"]), pd.Series(["007", "012"]), "different"),
        (1200.5, "$1,200.50", "as-text"),
        (("Oslo", 5), "Oslo", "spare-values"),
        (SALES.shape, 4, "spare-values"),
        (SALES.shape, 5, "different"),
        (FARES.nlargest(1), "Lima", "spare-values"),
        (SALES.loc[1], "Lima", "spare-values"),
        (SALES[1:2], "Lima", "spare-values"),
        (BY_TOWN[["fare"]].loc["Lima"], "Lima", "spare-values"),
        (9.5, FARES.nlargest(1), "labels"),
        (9.0, FARES.nlargest(1), "different"),
        (WIDE.add_prefix("in "), MEANS, "layout+names"),
        (COUNTS.add_prefix("in "), TRIPS.groupby(["town", "year"]).size(), "layout+names"),
        (BY_TOWN.loc[["Lima"], "fare"], BY_TOWN.loc["Lima", ["fare"]], "labels"),
        (SALES[["fare"]], FARES, "labels+layout"),
        (SALES[["town", "fare"]].assign(town=list(SALES.town[::-1])), FARES, "different"),
        ("-$9.50", -9.5, "as-text"),
        ("The fare was $9.50 in all", 9.5, "as-text"),
        ("9.5 or 4", 9.5, "different"),
        (".5", 5.0, "different"),
        (pd.Series([3, 1, 1]).value_counts(), {1: 2, 3: 1}, "layout"),
        ({1: 2, 3: 1}, pd.Series([1, 1, 3]).value_counts(), "layout"),
        (RAIN.sort_values("rain"), RAIN, "row-order"),
        (MEANS, WIDE.add_prefix("in "), "layout+names"),
        (WIDE.T.rename(index=str), WIDE, "layout+names"),
        ((BY_TOWN.n, FARES), BY_TOWN, "layout"),
        (BY_TOWN.add_prefix("a ").to_dict("index"), BY_TOWN, "layout+names"),
        (["Lima"], "Lima", "layout"),
        ("+5.2%", 5.2, "as-text"),
        ("Balance: -$9.50", -9.5, "as-text"),
        ("Balance: -$9.50", 9.5, "different"),
        ("p > 0.05", 0.05, "different"),
        ("sqrt(2)", 2.0, "different"),
        (pd.Series([2139, 501]), pd.Series(["02139", "00501"]), "different"),
        (pd.Series([1.2, 300]), pd.Series(["1.2M", "300K"]), "different"),
        ([0.5, 0.0], [0.5, 0.049], "different"),
        (SCORES | {"recall": 0.5}, SCORES, "spare-values"),
        ({key.upper(): value for key, value in SCORES.items()}, SCORES, "names"),
        ({"accuracy": 0.0041, "p": 0.9559, "name": "tree"}, SCORES, "different"),
        ({"accuracy": 0.9559, "name": "tree"}, SCORES, "different"),
        (FARES, 9.5, "different"),
        ([4, 3], 4, "different"),
        ((True, 3), True, "different"),
    ],
)
def test_forms_combine(got, expected, right):
    assert verdict(got, expected) == right


def test_the_author_can_settle_a_form_beforehand():
    assert verdict(SALES[::-1], SALES, order=False) == "same"
    assert verdict(SALES[::-1], SALES, order=True) == "different"
    assert verdict(SALES.iloc[[0, 2, 1, 3]], SALES, order=True) == "different"
    assert verdict(SALES.assign(helper=1), SALES, exact_type=True) == "different"
    assert verdict(FARES[::-1].to_dict(), FARES, order=True) == "different"
    assert verdict(WIDE.T.iloc[:, ::-1].set_axis(WIDE.index, axis=1), WIDE, order=False) == "different"
    assert verdict(MEANS.to_dict(), MEANS.sort_values(), order=True) == "different"
    assert verdict({1, 2}, [1, 2], order=True) == "different"
    assert verdict(SHARES * 100, SHARES, exact_type=True) == "different"
    assert verdict(SALES.round(2), SALES, atol=0.01) == "same"
    assert verdict(SALES.round(2), SALES, atol=0.001) == "different"


def test_equal_labels_of_another_type_are_not_of_another_kind():
    by_year = pd.Series([1.5, 2.5], pd.Index([2020, 2021], name="year"))
    assert verdict(by_year.set_axis([2021.0, 2020.0]), by_year) == "different"


def test_one_amount_in_a_long_dict_must_match_to_its_last_place():
    others = dict(enumerate(np.random.default_rng(0).normal(size=2000).tolist()))
    assert verdict(others | {"total": 45000.1}, others | {"total": 45000.13}) == "different"


def test_a_wrong_value_is_told_rather_than_its_form():
    wrong = BY_TOWN.assign(n=[5, 3, 3, 2], helper=0)[::-1]
    told = sentence(judge(wrong, BY_TOWN, Tolerance()))
    assert told == "The result differs in column 'n': at row 'Graz' it holds 2, and should hold 1."
    assert sentence(judge(SALES[:3], BY_TOWN, Tolerance())) == "The result has 3 rows, but should have 4."


RNG = np.random.default_rng(0)
SINGLES = RNG.normal(5, 3, 20_000).astype(np.float32)
DATA = RNG.normal(1e4, 300, (150, 4))
SQUARE = RNG.normal(size=(5, 5))
ONE_BY_ONE = SINGLES.cumsum()[-1] / np.float32(len(SINGLES))
LARGE = 1_450_000_000_000_000_000


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        (45000.1, 45000.13, "different"),
        (45000.12, 45000.13, "different"),
        ([45000.14, 1 / 3], [45000.13, 1 / 3], "different"),
        (45000.14, sum([15000.01, 15000.02, 15000.10]), "different"),
        (sum([15000.01, 15000.02, 15000.10]), 45000.13, "same"),
        (20240106.0, 20240105.0, "different"),
        (1_700_000_900.0, 1_700_000_000.0, "different"),
        (np.array([[1.7e12 + 9e5, 0.123456789]]), np.array([[1.7e12, 0.123456789]]), "different"),
        (1e7 / 3 + 1, 1e7 / 3, "same"),
        (0.33, 1 / 3, "rounded"),
        (0.3, 1 / 3, "different"),
        (0.34, 1 / 3, "different"),
        (34.0519, 34, "unrounded"),
        (3.14159, 3.14, "unrounded"),
        (2.08, 2, "different"),
        (np.array([0.0, 0.96]), np.array([0.0041, 0.9559]), "rounded"),
        (0, 3.2e-12, "different"),
        ([1e-34, 3e8], [6.6e-34, 3e8], "different"),
        (np.array([1e-34, 3e8]), np.array([6.62607015e-34, 3e8]), "different"),
        (0, np.exp(-26), "near"),
        ([1e-34, 3e8], [6.6e-34 / np.pi, 3e8], "near"),
        (0, 0.1 + 0.2 - 0.3, "same"),
        (1e-13, 0.0, "same"),
        (0, np.sin(np.pi), "same"),
        (0, (DATA - DATA.mean()).mean(), "same"),
        (np.zeros(4), (DATA - DATA.mean(0)).mean(0), "same"),
        (np.eye(5), SQUARE @ np.linalg.inv(SQUARE), "same"),
        ((np.ones(2), 1e-19 / np.pi), (np.ones(2), -2e-19 / np.e), "same"),
        (ONE_BY_ONE, SINGLES.mean(), "same"),
        (float(ONE_BY_ONE), float(SINGLES.mean()), "same"),
        (SINGLES.mean() * np.float32(1 + 1e-4), SINGLES.mean(), "near"),
        (SINGLES.mean() * np.float32(1.01), SINGLES.mean(), "different"),
        (45001.0, 45000.0625, "near"),
        (np.float32(100001), np.float32(100000), "near"),
        ({"p": 1e-11 / 3, "n": 5000}, {"p": 1e-12 / 3, "n": 5000}, "near"),
        (np.array([1e-34, 3e8]), np.array([6.62607015e-34 / 2 / np.pi, 3e8]), "near"),
        (np.float16(1 / 3 + 0.001), 1 / 3, "different"),
    ],
)
def test_the_default_tolerance_follows_the_value(got, expected, right):
    assert verdict(got, expected) == right


def test_right_floats_of_any_size_never_fail_by_looking_rounded():
    for power in range(-6, 20):
        values = RNG.normal(size=5000) * 10.0**power
        assert verdict(values * (1 + 3e-7), values) == "same", power


@pytest.mark.parametrize("kind", [int, np.array, lambda n: [n, 1], lambda n: pd.DataFrame({"t": [n]})])
def test_a_stated_distance_is_exact_for_large_integers(kind):
    assert verdict(kind(LARGE + 76 + 64), kind(LARGE + 64), atol=100) == "same"
    assert verdict(kind(LARGE + 101), kind(LARGE), atol=100) == "different"


def test_a_stated_tolerance_applies_to_whole_numbers_but_not_to_labels():
    assert verdict(1005, 1000, rtol=0.01) == verdict([1005], [1000], rtol=0.01) == "same"
    assert verdict(1e6 / 3 + 0.3, 1e6 / 3, atol=0.001) == "different"
    assert verdict(1011, 1000, rtol=0.01) == "different"
    by_year = [pd.Series([1.0], pd.Index([year], name="year")) for year in (2020, 2021)]
    assert verdict(*by_year, rtol=0.01) == "different"


@pytest.mark.parametrize(
    ("got", "expected", "stated", "right"),
    [
        ("[np.int64(1), np.float64(2.5), np.True_]", "[1, 2.5, True]", {}, "same"),
        ("{'a': 1}", "{np.str_('a'): np.int32(1)}", {}, "same"),
        ("[np.int64(2)]", "[1]", {}, "different"),
        ("mean: -3.141", "mean: -3.14159", {"atol": 0.01}, "same"),
        ("mean: 3.141", "mean: -3.14159", {"atol": 0.01}, "different"),
        ("a 101.5\nb 2", "b 2\na 100.9", {"rtol": 0.01, "order": False}, "same"),
        ("mean: 3.2", "mean: 3.14159", {"rtol": 0.01}, "different"),
        ("0.3", "0.30000000000000004", {}, "same"),
        ("0.30000000000000004", "0.3", {}, "unrounded"),
        ("0.33", "0.3333333333333333", {}, "rounded"),
        ("$2.5", "$2.50", {}, "rounded"),
        ("$2.51", "$2.50", {}, "different"),
        ("here\nTotal: 5", "Total: 5", {}, "spare-lines"),
        ("7\n42", "42", {}, "spare-lines"),
        ("Total: 5\nTotal: 5", "Total: 5", {}, "spare-lines"),
        ("\n".join(map(str, range(99))), "42", {}, "mostly-spare+spare-lines"),
        ("here\nTotal: 5", "Total: 5", {"exact_type": True}, "different"),
        ("Total: 4\nTotal: 5", "Total: 5", {}, "different"),
        ("3\n2\n1\n0", "3\n2\n1", {}, "different"),
        ("1\n2", "2\n1", {}, "different"),
        ("Oslo: 5\nLima: 3", "Lima: 3\nOslo: 5", {}, "order"),
        ("Oslo: 5\nLima: 3", "Lima: 3\nOslo: 5", {"order": True}, "different"),
        ("Oslo: 3\nLima: 5", "Lima: 3\nOslo: 5", {}, "different"),
        ("Kiev : $2244.66", "Kiev: $2,244.66", {}, "punctuation"),
        ("1.5", "1, 5", {}, "different"),
        ("x < 5", "x > 5", {}, "different"),
        ("*\n***", " *\n***", {}, "different"),
        ("hello", "", {}, "different"),
    ],
)
def test_printed_text(got, expected, stated, right):
    assert verdict(Printed(got), Printed(expected), **stated) == right


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        *[(got, "b", "same") for got in ("B", " b)", "(B)", "b.", "[b]", "'b'", ["b"])],
        *[(got, {"a", "c"}, "same") for got in ("a, c", "CA", "(a) and (c)", ("C", "a"), "a c", "a/c")],
        *[(got, "b", "different") for got in ("a", "ab", "abcd", "e", "", None, 2, "not a", [])],
        *[(got, "b", "in-words") for got in ("b) the median", "Option B", "not b")],
        ("a", "a, c", "different"),
    ],
)
def test_choices(got, expected, right):
    assert verdict(got, expected, options=list("abcd")) == right


X, Y = sp.symbols("x y")
POSITIVE = sp.Symbol("x", positive=True)
N = sp.Symbol("n", integer=True)
SIGMOID = 1 / (1 + sp.exp(-X))


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        (SIGMOID * (1 - SIGMOID), SIGMOID.diff(X), "same"),
        (sp.Derivative(SIGMOID, X), SIGMOID.diff(X), "same"),
        (sp.sympify("2*x + 2"), 2 * (POSITIVE + 1), "same"),
        (sp.log(X) + sp.log(Y), sp.log(X * Y), "same"),
        (X, sp.sqrt(POSITIVE**2), "same"),
        (sp.cos(sp.pi * sp.Symbol("n")), (-1) ** N, "same"),
        (sp.sin(X) ** 2 + sp.cos(X) ** 2, 1, "same"),
        (1, sp.sin(X) ** 2 + sp.cos(X) ** 2, "same"),
        (sp.Matrix([[(X + 1) ** 2, 0]]), sp.Matrix([[X**2 + 2 * X + 1, 0]]), "same"),
        (sp.cos(X) + sp.I * sp.sin(X), sp.exp(sp.I * X), "same"),
        (sp.cosh(X) ** 2 - sp.sinh(X) ** 2 + X, X + 1, "same"),
        (X, sp.Min(X, 10), "different"),
        (sp.log(X), sp.log(sp.Abs(X)), "only-if-positive"),
        (X, sp.Abs(X), "only-if-positive"),
        (SIGMOID, SIGMOID.diff(X), "different"),
        (X - Y, Y - X, "different"),
        (2 * Y, 2 * X, "different"),
        (sp.sqrt(X - 9), sp.sqrt(X), "different"),
        (sp.sqrt(X - 8), sp.sqrt(X - 9), "different"),
        (X, sp.exp(sp.I * X), "different"),
        (2, 2 * X, "different"),
        (2 * X, 2, "different"),
        ("2*x", 2 * X, "as-text"),
        ("sp.exp(-x) / (1 + e^-x)^2", SIGMOID.diff(X), "as-text"),
        ("2*y", 2 * X, "different"),
        ("3*x", 2 * X, "different"),
        ("2x", 2 * X, "different"),
        ("9**9**9**9 * x", 2 * X, "different"),
        ("__import__('sys').exit(x)", 2 * X, "different"),
        ("(" * 240 + "x" + ")" * 240, 2 * X, "different"),
    ],
)
def test_formulas(got, expected, right):
    assert verdict(got, expected) == right


def curve(points, f="np.sin", ends="0, 6"):
    return f"t = np.linspace({ends}, {points}); plt.plot(t, {f}(t))"


GROUPED = "plt.bar(x - 0.2, x, 0.4); plt.bar(x + 0.2, y, 0.4); plt.legend({})"
HEAT = "sns.heatmap(pd.DataFrame({}, list('{}'), list('pq')))"
CLASSES = (
    "from matplotlib.patches import Patch; image = plt.imshow(np.eye(2)); "
    "plt.legend([Patch(color=image.to_rgba(value)) for value in (0.0, 1.0)], {})"
)
LABELS = "plt.plot(x, y); plt.xlabel('{}'); plt.ylabel('{}')"
SINE = "t = np.arange(2000) / 300; plt.plot(t, np.sin(t))"
DECAY = "t = np.linspace(1, 100, 100); plt.semilogy(t, np.exp(-t / 2))"
CIRCLE = "t = np.linspace(0, 2 * np.pi, 100); plt.plot(np.cos(t), np.sin(t))"
ROC = "plt.plot([0, 0, 0.5, 1], [0, 0.7, 0.9, 1])"


@pytest.mark.parametrize(
    ("got", "expected", "right"),
    [
        ("plt.plot(x, y); plt.plot(x, y)", "plt.plot(x, y)", "same"),
        ("plt.scatter(x, y); plt.scatter(x, y)", "plt.scatter(x, y)", "same"),
        ("named.plot.bar(); named.plot.bar()", "named.plot.bar()", "same"),
        (curve(200), curve(100), "same"),
        (curve(50), curve(1000), "same"),
        (curve(200, "1.003 * np.sin"), curve(100), "different"),
        ("t = np.arange(2000) / 300; plt.plot(t, np.sin(t) + 5 * (t == t[1003]))", SINE, "different"),
        ("t = np.linspace(1, 100, 150); plt.semilogy(t, np.exp(-t / 2).clip(1e-7))", DECAY, "different"),
        ("t = np.linspace(1, 100, 150); plt.semilogy(t, np.exp(-t / 2))", DECAY, "same"),
        ("t = np.linspace(0, 2 * np.pi, 300); plt.plot(np.cos(t), np.sin(t))", CIRCLE, "same"),
        (curve(200, "np.cos"), curve(100), "different"),
        (curve(100, ends="-1, 7"), curve(100), "line-ends"),
        ("t = np.arange(20); plt.plot(t, t**2)", "t = np.arange(30); plt.plot(t, t**2)", "different"),
        (
            "plt.bar(means.index, means); plt.xlabel('town'); plt.ylabel('n')",
            "sns.barplot(means.reset_index(), x='town', y='n', hue='town', legend=True)",
            "same",
        ),
        (
            "plt.scatter(long.t, long.n); plt.xlabel('t'); plt.ylabel('n')",
            "sns.scatterplot(long, x='t', y='n', hue='town')",
            "same",
        ),
        (f"{ROC}; plt.plot([0, 1], [0, 1], '--')", ROC, "spare-drawing"),
        (f"{ROC}; plt.scatter([0.5], [0.8])", ROC, "spare-drawing"),
        ("plt.scatter(x, y); plt.scatter([2.5], [3])", "plt.scatter(x, y)", "spare-drawing"),
        ("plt.plot(x, y); plt.axhline(0)", "plt.plot(x, y)", "spare-drawing"),
        ("plt.plot(x, x); plt.figure(); plt.plot(x, y)", "plt.plot(x, y)", "spare-drawing"),
        (ROC, f"{ROC}; plt.plot([0, 1], [0, 1], '--')", "different"),
        ("plt.bar(['a', 'b'], [19432, 7])", "plt.bar(['a', 'b'], [19432.4, 7.2])", "rounded"),
        ("plt.bar(['a', 'b'], [19430, 7])", "plt.bar(['a', 'b'], [19432.4, 7.2])", "different"),
        ("plt.bar(x, y)", "plt.bar(x[:3], y[:3])", "different"),
        ("named[::-1].plot.bar()", "named.plot.bar()", "order"),
        ("plt.bar(list('acb'), [3, 1, 1])", "plt.bar(list('abc'), [3, 1, 1])", "same"),
        ("named.plot.barh()", "named.plot.bar()", "direction"),
        ("plt.barh(x, y); plt.xlabel('n')", "plt.bar(x, y); plt.ylabel('n')", "direction"),
        ("plt.plot(x, y)", "plt.semilogy(x, y)", "scale"),
        ("plt.plot(x, y)", LABELS.format("t", "cost"), "unlabelled"),
        (LABELS.format("time", "price"), LABELS.format("t", "cost"), "same"),
        (LABELS.format("Cost", "t"), LABELS.format("t", "cost"), "different"),
        (GROUPED.format(["b", "a"]), GROUPED.format(["a", "b"]), "different"),
        (GROUPED.format(["A", "other"]), GROUPED.format(["a", "b"]), "same"),
        (CLASSES.format(["sea", "land"]), CLASSES.format(["land", "sea"]), "different"),
        (CLASSES.format(["land", "sea"]), CLASSES.format(["land", "sea"]), "same"),
        (HEAT.format("[[1, 2], [3, 4]]", "ba"), HEAT.format("[[1, 2], [3, 4]]", "ab"), "different"),
        (HEAT.format("[[3, 4], [1, 2]]", "ba"), HEAT.format("[[1, 2], [3, 4]]", "ab"), "order"),
        (
            "sns.scatterplot(long.replace({'town': {'a': 'b', 'b': 'a'}}), x='t', y='n', hue='town')",
            "sns.scatterplot(long, x='t', y='n', hue='town')",
            "different",
        ),
    ],
)
def test_plots(got, expected, right):
    assert verdict(drawn(got), drawn(expected)) == right


@pytest.mark.parametrize(
    ("got", "told"),
    [("Oslo ", "has the wrong spaces"), ("OSLO", "has the wrong letter case"), ("Lima", "is not right")],
)
def test_hidden_text_is_told_how_it_differs(got, told):
    assert secret_sentence(judge([got], ["Oslo"], Tolerance())) == f"Something in the result {told}."
