"""Plots, compared as data."""

from itertools import permutations

import matplotlib
import numpy as np
import pytest

from fairmark.checks.observe import recording
from fairmark.checks.values import wire
from fairmark.checks.values.handlers.plots import Plot
from fairmark.checks.values.plots.axes import Axes
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.notebook import run, student_with
from tests.checks.values.words import told

matplotlib.use("agg")
DATA = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, seaborn as sns
x, y = np.array([1.0, 2, 3, 4]), np.array([2.0, 1, 4, 4])
counts, edges = np.histogram(y, 3)
GRID = np.meshgrid(x, x)
named = pd.Series([3, 1], ["a", "b"])
monthly = pd.Series(y, pd.date_range("2024-01-31", periods=4, freq="ME"))
long = pd.DataFrame({"town": list("bacabcabcacb"), "n": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 30]})
long["t"] = [0, 1, 2] * 4
means = long.groupby("town").n.mean()
"""
NAMED = "plt.plot({}, label='{}'); plt.plot({}, label='{}'); plt.legend()"
SOLID = "plt.subplot(projection='3d')"


def drawn(body):
    student = student_with(DATA, f"def draw(): {body}", for_test=True)
    return student.plotted(student.get("draw"))


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (
            "_, ax = plt.subplots(); ax.plot(x, y, 'r--o'); ax.set(xlabel='t', title='extra')",
            "plt.plot(x, y); plt.xlabel('time')",
        ),
        ("plt.plot(x, x); plt.plot(x, y); plt.show(); plt.close()", "plt.plot(x, y, x, x); plt.clf()"),
        (
            "plt.plot(x[:2], y[:2], 'o'); plt.scatter(x[:1:-1], y[:1:-1])",
            "plt.scatter(x, y, c=y); plt.colorbar()",
        ),
        ("plt.plot([1, 4], [3, 9])", "plt.plot(x[[1, 0, 3, 2]], 2 * x[[1, 0, 3, 2]] + 1)"),
        ("plt.bar(edges[:-1], counts, np.diff(edges), align='edge')", "plt.hist(y, 3)"),
        ("plt.hist(y, 3, histtype='step')", "pd.Series(y).hist(bins=3)"),
        ("plt.stairs(counts, edges)", "plt.hist(y, 3, histtype='stepfilled')"),
        ("plt.bar(named.index, named)", "named.plot.bar()"),
        ("plt.bar([2020, 2021], [3, 1])", "pd.Series([3, 1], [2020, 2021]).plot.bar()"),
        ("plt.bar(['First', 'Second'], named)", "named.plot.bar()"),
        ("plt.plot(monthly.index, monthly)", "monthly.plot()"),
        (
            f"{SOLID}.plot_surface(*GRID, np.tri(4), cmap='gray'); plt.gcf().canvas.draw()",
            f"{SOLID}.plot_surface(*GRID, np.tri(4))",
        ),
        ("plt.pcolormesh(np.eye(2))", "plt.imshow(np.eye(2), cmap='gray')"),
        ("plt.pie([6, 2], startangle=90)", "named.plot.pie(ylabel='')"),
        ("plt.errorbar(x, y, 0.5, capsize=3)", "plt.errorbar(x, y, 0.5)"),
        ("plt.boxplot([x, y], patch_artist=True)", "plt.boxplot([x, y])"),
        ("plt.boxplot(y, notch=True)", "plt.boxplot(y, notch=True, patch_artist=True)"),
        ("plt.vlines(x, 0, y); plt.plot(x, y, 'o')", "plt.stem(x, y)"),
        ("plt.plot(x, y); plt.scatter(x, y)", "plt.plot(x, y, 'o-')"),
        ("plt.plot(x, y, 'o-')", "plt.plot(x, y); plt.scatter(x, y)"),
        ("plt.plot(x, y, drawstyle='steps')", "plt.step(x, y)"),
        ("plt.axhline(2, 0.1, 0.9)", "plt.axhline(2)"),
        *[
            (f"{data}; {got}", f"{data}; {expected}")
            for data, ways in (
                ("plt.plot(x, y)", ["plt.axhline(3)", "plt.hlines(3, 0, 4)", "plt.plot(x, [3] * 4)"]),
                (
                    "plt.hist(y)",
                    ["plt.axvline(3)", "plt.plot([3, 3], plt.ylim())", "plt.axline((3, 0), (3, 1))"],
                ),
                (
                    "plt.scatter(x, y)",
                    ["plt.axline((0, 1), slope=2)", "plt.plot(x, 2 * x + 1)", "plt.plot([0, 9], [1, 19])"],
                ),
            )
            for got, expected in permutations(ways, 2)
        ],
        ("plt.axline((1, 3), (2, 5))", "plt.axline((0, 1), slope=2)"),
        ("plt.scatter(long.town[::-1], long.n[::-1])", "plt.scatter(long.town, long.n)"),
        ("sns.stripplot(long, x='town', y='n')", "plt.scatter(long.town, long.n)"),
        ("plt.plot(['A', 'Bee', 'C'], means)", "means.plot(xlabel='')"),
        (
            "plt.bar(x, x, 0.3); plt.bar(x + 0.3, y, 0.3)",
            "plt.bar(x - 0.2, x, 0.4); plt.bar(x + 0.2, y, 0.4)",
        ),
        ("plt.imshow(np.full((2, 2, 3), 51))", "plt.imshow(np.full((2, 2, 3), 0.2))"),
        *[(NAMED.format(*way), NAMED.format("x", "a", "y", "b")) for way in ("ybxa", "xbyc")],
        ("plt.hist([x, y], rwidth=0.5)", "plt.hist([x, y])"),
        ("pd.Series(y, x).plot.area()", "plt.fill_between(x, y)"),
        ("plt.fill_between(x, y)", "pd.Series(y, x).plot.area()"),
        ("plt.boxplot([x, y], widths=0.7, showcaps=False, notch=True)", "plt.boxplot([x, y])"),
        (
            "sns.boxplot(long, x='town', y='n', order=list('abc'))",
            "long.boxplot('n', by='town', xlabel=' ', ylabel=' '); plt.suptitle(''); plt.title('')",
        ),
        ("sns.barplot(means)", "plt.bar(means.index, means)"),
        ("sns.barplot(long, x='town', y='n', order=list('abc'), capsize=0.1)", "means.plot.bar()"),
        ("sns.regplot(x=x, y=y)", "plt.scatter(x, y); plt.axline((0, 0.5), slope=0.9)"),
        ("sns.lineplot(long, x='t', y='n')", "sns.lineplot(long[::-1], x='t', y='n', errorbar=('ci', 50))"),
        (
            "plt.subplot(122).plot(x); plt.subplot(121).plot(y)",
            "_, (a, b) = plt.subplots(1, 2); a.plot(y); b.plot(x)",
        ),
    ],
)
def test_other_ways_to_draw_the_same_data_agree(got, expected):
    assert drawn(expected)
    assert told(drawn(got), drawn(expected), Tolerance()) == ""


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        ("plt.figure()", "plt.plot(x, y)", "nothing was drawn"),
        ("plt.plot(y, x)", "plt.plot(x, y)", "line through (2.0, 1.0), which should go through (1.0, 2.0)"),
        ("plt.plot(x[[1, 0, 2, 3]], y[[1, 0, 2, 3]])", "plt.plot(x, y)", "has a line through"),
        ("plt.plot(x, y)", "plt.scatter(x, y)", "has no points"),
        ("plt.plot(x, y, 'o-')", "plt.scatter(x, y)", "has 1 line"),
        ("plt.plot(x, y)", "plt.plot(x, y); plt.scatter(x, y)", "has no points"),
        ("plt.plot(x, y); plt.scatter(y, x)", "plt.plot(x, y)", "has 4 points"),
        ("plt.plot(x, y); plt.axhline(1)", "plt.plot(x, y)", "has 2 lines"),
        (
            "plt.plot(x, y); plt.hlines(2, 1, 4)",
            "plt.plot(x, y); plt.axhline(3)",
            "y = 2, which should be along y = 3",
        ),
        ("plt.plot(x, y); plt.hlines(3, 1, 2)", "plt.plot(x, y); plt.hlines(3, 1, 4)", "has a line"),
        ("plt.plot(x, y); plt.axhline(3)", "plt.plot(x, y); plt.hlines(3, 1, 2)", "has a line"),
        ("plt.plot(x, y); plt.axvline(3)", "plt.plot(x, y); plt.axhline(3)", "along x = 3"),
        (
            "plt.plot([0, 4], [0, 0], [3, 0], [4, 0])",
            "plt.plot([0, 3], [0, 0], [3, 0], [4, 0])",
            "has a line",
        ),
        (NAMED.format(*"xbya"), NAMED.format(*"xayb"), "gives the name 'a' to what should be named 'b'"),
        ("plt.pie(named, labels=['b', 'a'])", "named.plot.pie(ylabel='')", "gives the name 'a'"),
        ("plt.axline((1, 1), slope=3)", "plt.axline((0, 1), slope=2)", "along y = 3 x - 2, which"),
        ("plt.plot(2 * x, 2 * x, 2 * x, 4 * x)", "plt.plot(x, x, x, 2 * x)", "has a line"),
        ("plt.plot(['c', 'b', 'a'], means)", "means.plot()", "has a line"),
        ("plt.scatter(['b', 'a'], named)", "plt.scatter(['a', 'b'], named)", "has a point at"),
        (
            "plt.bar(x + 0.8, x, 0.4); plt.bar(x + 1.2, y, 0.4)",
            "plt.bar(x - 0.2, x, 0.4); plt.bar(x + 0.2, y, 0.4)",
            "wrong places",
        ),
        ("named[::-1].plot.bar()", "named.plot.bar()", "the right bars, but in the wrong order"),
        ("plt.boxplot([x, x])", "plt.boxplot([x, y])", "median of box 2 at 2.5, but it should be at 3.0"),
        ("plt.boxplot([x, y])", "plt.boxplot(y)", "has 2 boxes, but should have 1"),
        ("sns.boxplot(x=y)", "plt.boxplot(y)", "should have upright boxes"),
        (
            "plt.boxplot([x, y], tick_labels='ba')",
            "plt.boxplot([x, y], tick_labels='ab')",
            "boxes in the wrong places",
        ),
        (
            "sns.barplot(long, x='town', y='n')",
            "sns.barplot(long, x='town', y='n', errorbar='sd')",
            "no lines",
        ),
        ("plt.plot(x, y)", "plt.step(x, y)", "has a line through"),
        ("plt.step(x, y, where='post')", "plt.step(x, y)", "has a line through"),
        ("plt.plot(x, y)", "plt.polar(x, y)", "should be on polar axes"),
        ("plt.scatter(x, y + 1)", "plt.scatter(x, y)", "point at (1.0, 3.0)"),
        ("plt.hist(y, 3, density=True)", "plt.hist(y, 3)", "bar 1 going from"),
        ("plt.hist(y + 1, 3)", "plt.hist(y, 3)", "bars in the wrong places"),
        ("plt.bar(['b', 'a'], named)", "named.plot.bar()", "should go from 0.0 to 1.0"),
        ("named.plot.barh()", "named.plot.bar()", "upright bars"),
        ("plt.plot(x, y)", "plt.semilogy(x, y)", "log scale on its y axis"),
        ("plt.plot(x, y)", "plt.plot(x, y); plt.ylabel('cost')", "no label on its y axis"),
        ("plt.plot(x); plt.plot(y)", "pd.DataFrame({'x': x, 'y': y}).plot()", "no legend"),
        ("plt.imshow(np.tri(2))", "plt.imshow(np.tri(2).T)", "image with the wrong values"),
        ("plt.fill_between(x, y)", "plt.fill_between(x, y + 1)", "has a corner at"),
        *[
            (f"{SOLID}.{kind}(*GRID, np.tri(4))", f"{SOLID}.{kind}(*GRID, -np.tri(4))", words)
            for kind, words in (("plot_surface", "corner"), ("plot_wireframe", "line"), ("contour", "corner"))
        ],
        ("plt.contour(np.tri(3))", "plt.contour(np.tri(3).T)", "corner"),
        (
            "plt.subplot(projection='3d').scatter(x, y, x)",
            "plt.subplot(projection='3d').scatter(x, y, y)",
            "point at",
        ),
        (
            "plt.subplot(121).plot(x); plt.subplot(122).plot(x)",
            "plt.subplot(121).plot(x); plt.subplot(122).plot(y)",
            "in subplot 2 has",
        ),
    ],
)
def test_it_says_what_differs(got, expected, words):
    assert words in told(drawn(got), drawn(expected), Tolerance())


@pytest.mark.parametrize("kind", ["barplot", "boxplot"])
def test_categories_may_come_in_any_order_on_request(kind):
    got, expected = (drawn(f"sns.{kind}(long, x='town', y='n', order=list('{o}'))") for o in ("cab", "abc"))
    assert "in the wrong order" in told(got, expected, Tolerance())
    assert told(got, expected, Tolerance(order=False)) == ""
    assert told(drawn(f"sns.{kind}(long, x='town', y='t')"), expected, Tolerance(order=False))


def test_a_whole_cell_is_recorded_and_still_shown(capsys):
    names = run(DATA, {})
    recording.start_cell("answer")
    run("print('hello  '); plt.figure(); plt.plot(x, y); plt.close()", names)
    recording.end_cell()
    student = student_with(DATA, for_test=True)
    assert capsys.readouterr().out == "hello  \n"
    assert student.recorded("answer", "printed") == "hello"
    assert student.recorded("answer", "plotted") == drawn("plt.plot(x, y)")
    assert student.recorded("other", "printed") is None


def test_any_two_plots_can_be_compared_and_each_equals_itself():
    rng = np.random.default_rng(0)

    def table(width=2):
        return rng.choice(
            [0, 1, 2, 3.5, np.nan, np.inf], (rng.integers(1, 4), width), p=[0.23] * 4 + [0.04] * 2
        )

    def plot():
        lines = [table(rng.choice([2, 2, 2, 3])) for _ in range(rng.integers(3))]
        parts = {"endless": lines[:1], "marked": lines[1:], "points": table(), "shapes": [table()]}
        parts |= {"bars": table(3), "boxes": table(6), "xnames": rng.permutation(["a", "b"]).tolist()}
        chosen = {name: part for name, part in parts.items() if rng.random() < 0.25}
        return wire.decode(wire.encode(Plot([Axes(lines, **chosen)])))

    for _ in range(1500):
        one, other = plot(), plot()
        assert told(one, wire.decode(wire.encode(one)), Tolerance()) == ""
        assert told(one, other, Tolerance())[:11] in ("", "The result ")
