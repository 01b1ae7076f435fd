"""A failure on the other data of `rerun` is final only if a run from the top confirms it."""

import pytest

from tests.grading.judged.courses import SETUP, THREAD, course, grade_class, judged, lost, needs, solved
from tests.grading.judged.test_rerun import OTHER, RIDES, on_both

LOAD = f"{SETUP}import glob, os, sqlite3, pandas as pd\nDATA = 'rides.csv'\nraw = pd.read_csv(DATA)"
TOTAL = sum(int(row.split(",")[1] or 0) for row in RIDES.split()[1:])
SUM = solved("total", "total = raw['n'].sum()")
UNSEEN = "ns = []\nraw.n.dropna().apply(ns.append)\ntotal = sum(ns)"
CACHED = "if not os.path.exists('kept'):\n    raw.to_pickle('kept')\ntotal = pd.read_pickle('kept').n.sum()"
HELD, WRONG = {"total-check": None}, {"total-check": 0}


def marks(tmp_path, cells, answers, *settings, cell="total", **files):
    """What each of these answers loses."""
    room = course(tmp_path / "course", cells, *settings, support={"rides.csv": RIDES}, **files)
    room.run("release", "hw")
    students = {id: code if isinstance(code, dict) else {cell: code} for id, code in answers.items()}
    grade_class(room, students)
    return {id: lost(room, id) for id in answers}, room


def test_what_the_first_run_left_behind_costs_nothing(tmp_path):
    right = {
        "appends": "raw.to_csv('a.csv', mode='a', header=False)\n"
        "total = pd.read_csv('a.csv', header=None)[2].sum()",
        "database": "con = sqlite3.connect('my.db')\nraw.to_sql('r', con)\n"
        "total = con.execute('select sum(n) from r').fetchone()[0]",
        "cached": CACHED,
        "cached-beside-a-thread": THREAD + CACHED,
        "in-a-library": "os.kept = getattr(os, 'kept', raw)\ntotal = os.kept.n.sum()",
        "checks-its-input": "def f(t):\n    assert len(t) == 40\n    return t.n.sum()\ntotal = f(raw)",
        "catches-asserts": "def ok(n):\n    try:\n        assert n == n\n        return n\n"
        "    except AssertionError:\n        return 0\nns = []\n"
        "raw.n.map(ok).apply(ns.append)\ntotal = sum(ns)",
        "asks-for-help": "len?\ntotal = raw.n.sum()",
        "by-a-pattern": "match raw.n.sum():\n    case total:\n        pass",
        "if-not-yet-set": "if 'total' not in globals():\n    total = raw.n.sum()",
        "writes": {
            "total": f"{THREAD}raw.to_csv('b.csv')\ntotal = pd.read_csv('b.csv').n.sum()",
            "rows": "rows = len(pd.read_csv('b.csv'))",
        },
    }
    rows = [solved("rows", "rows = len(raw)"), judged("rows-check", 1, hidden="same_as_solution(rows)")]
    found, _ = marks(tmp_path, [LOAD, SUM, on_both("total"), *rows], right | {"typed": f"total = {TOTAL}"})
    assert found == {id: {} for id in right} | {"typed": WRONG}


def test_an_answer_that_goes_round_the_name_waits(tmp_path):
    load = (
        f"{LOAD}\nspare = pd.read_table(DATA, sep=',')\ndef load():\n    return pd.read_table(DATA, sep=',')"
    )
    left = judged("left", 1, "numbers = raw.n\nassert len(numbers)")
    cells = [load, left, "### READ ONLY\nlen(numbers)", SUM, on_both("total")]
    ways = {
        "by-name": "total = pd.read_csv(DATA, usecols=['n'])['n'].sum()",
        "found": "total = pd.read_table(glob.glob('rid*')[0], sep=',')['n'].sum()",
        "sibling": "total = spare.n.sum()",
        "given-function": "total = load().n.sum()",
        "left-by-a-test": "total = numbers.sum()",
        "forgiving": f"try:\n    total = pd.read_table('rid' + 'es.csv', sep=',').n.sum()\nexcept OSError:\n"
        f"    total = {TOTAL}",
    }
    found, _ = marks(tmp_path, cells, ways | {"typed": f"spare = {TOTAL}\ntotal = spare"})
    assert found == dict.fromkeys(ways, HELD) | {"typed": WRONG}


def test_so_does_one_that_loads_a_librarys_data_again(tmp_path):
    load = f"{SETUP}from sklearn import datasets\niris = datasets.load_iris()\nX = iris.data"
    cells = [load, solved("total", "total = X.sum()"), on_both("total", other="rerun(X=X[::2])")]
    ways = {
        "whole": "total = iris.data.sum()",
        "again": "total = datasets.load_iris(return_X_y=True)[0].sum()",
    }
    found, _ = marks(tmp_path, cells, ways | {"typed": "total = 2078.7"})
    assert found == dict.fromkeys(ways, HELD) | {"typed": WRONG}


@needs("polars", "duckdb")
@pytest.mark.thorough
@pytest.mark.parametrize("path", ["'rides.csv'", "'.'.join(['rides', 'csv'])"], ids=["named", "computed"])
def test_compiled_readers_and_databases(tmp_path, path):
    load = f"{SETUP}import duckdb, polars as pl\nraw = pl.read_csv({path})"
    cells = [load, SUM, on_both("total", other="rerun(raw=raw[::2])")]
    query = "\ntotal = duckdb.sql('select sum(n) from t').fetchall()[0][0]"
    table = (
        "ns = raw['n'].drop_nulls().to_list()\nduckdb.sql(f'create table {} t as select unnest({{ns}}) n')"
    )
    right = {"table": table.format("") + query, "kept": table.format("if not exists") + query}
    rereading = {
        "polars": "total = pl.read_csv('rid' + 'es.c' + 'sv', columns=['n'])['n'].sum()",
        "pattern": "total = pl.scan_csv('r*').collect()['n'].sum()",
        "query": "total = duckdb.sql(\"select sum(n) from 'rides.csv'\").fetchall()[0][0]",
    }
    found, _ = marks(tmp_path, cells, right | rereading | {"typed": f"total = {TOTAL}"})
    assert found == {"table": {}, "kept": {}, "typed": WRONG} | dict.fromkeys(rereading, HELD)


THRICE = "for n in (9, 15, 22):\n    rerun(raw=raw[:n])\n    "
TESTS = {
    "held out": "rerun(raw=pd.read_csv(grader_file('other.csv')))\nsame_as_solution(total)",
    "compared in a loop": THRICE + "same_as_solution(total)",
    "asserted in a loop": THRICE + "assert total == raw.n.sum()",
    "against before": "before = total\nrerun(raw=raw.assign(n=raw.n * 2))\nassert total == 2 * before > 0",
    "a score": f"{OTHER}\n1 if total == raw.n.sum() else 0",
}


@pytest.mark.parametrize("test", TESTS)
def test_it_holds_for_every_kind_of_test(tmp_path, test):
    cells = [LOAD, SUM, judged("total-check", 1, "total + 1", hidden=TESTS[test])]
    answers = {"unseen": UNSEEN, "cached": CACHED, "typed": f"total = {TOTAL}", "blank": "pass"}
    found, _ = marks(tmp_path, cells, answers, hidden_files={"other.csv": "town,n\na,4\nb,\nc,7\n"})
    assert found == {"unseen": {}, "cached": {}, "typed": WRONG, "blank": WRONG}


def test_and_for_output_files_models_and_large_tables(tmp_path):
    model = "from sklearn.linear_model import Ridge\nmodel = Ridge().fit(np.c_[{0}], {0})"
    cells = [
        f"{LOAD}\nraw = raw.dropna().reset_index(drop=True)",
        solved("said", "print(int(raw.n.sum()))"),
        on_both("said", variable="printed('said')"),
        solved("saved", "raw.n.to_csv('out.csv', index=False)"),
        on_both("saved", variable="pd.read_csv('out.csv').iloc[:, 0].tolist()"),
        solved("model", model.format("raw.n")),
        on_both("model", variable="model.coef_"),
        solved("large", "large = pd.DataFrame({'n': np.resize(raw.n, 300_000), 'a': 'x'})"),
        on_both("large"),
    ]
    typed = f"ns = {[int(n) for row in RIDES.split()[1:] if (n := row.split(',')[1])]}\n"
    codes = {
        "said": "print(int(sum(ns)))",
        "saved": "pd.Series(ns, dtype=float).to_csv('out.csv', index=False)",
        "model": model.format("ns"),
        "large": "large = pd.DataFrame({'n': np.resize(ns, 300_000) * 1.0, 'a': 'x'})",
    }
    ways = {"unseen": "ns = []\nraw.n.apply(ns.append)\n", "typed": typed}
    answers = {id: {cell: start + code for cell, code in codes.items()} for id, start in ways.items()}
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"unseen": {}, "typed": {f"{cell}-check": 0 for cell in codes}}


def test_and_when_an_earlier_mistake_is_forgiven(tmp_path):
    cells = [LOAD, solved("days", "days = raw.dropna()"), on_both("days")]
    cells += [solved("total", "total = days.n.sum()"), on_both("total")]
    answers = {
        "unseen": {"days": "days = raw[:5].dropna()", "total": UNSEEN.replace("raw", "days")},
        "typed": {"days": "days = raw[:5].dropna()", "total": f"total = {TOTAL}"},
    }
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"unseen": {"days-check": 0}, "typed": {"days-check": 0, "total-check": 0}}


def test_and_for_each_comparison_that_has_points(tmp_path):
    hidden = f"same_as_solution(top, points=1)\n{OTHER}\nsame_as_solution(total, points=2)"
    cells = [LOAD, solved("total", "top = raw.n.max()\ntotal = raw.n.sum()"), judged("t", 3, hidden=hidden)]
    found, _ = marks(tmp_path, cells, {"half-right": f"top = 0\n{UNSEEN}"})
    assert found == {"half-right": {"t": 2}}


def test_a_rerun_that_is_stopped_is_no_final_failure(tmp_path):
    cells = [LOAD, SUM, judged("total-check", 1, hidden=TESTS["compared in a loop"])]
    slow = "import time\ntotal = time.sleep(0.8) or raw.n.sum()"
    found, room = marks(tmp_path, cells, {"slow": slow}, "c.Execute.timeout = 2")
    assert found == {"slow": HELD}
    assert "may only be slow" in room.cells("slow")["total-check"]["message"]


def test_random_numbers_follow_from_those_drawn_before(tmp_path):
    draws = "np.random.seed(1)\nw = np.random.rand({})\n"
    pick = "total = raw.n.fillna(0).to_numpy()[np.random.permutation(len(raw))[:9]].sum()"
    cells = [f"{LOAD}\nnp.random.seed(2)\nnoise = np.random.rand(4)\nraw2 = raw.sample(9)"]
    cells += [solved("start", "pass"), solved("total", draws.format(2) + pick), on_both("total")]
    cells += [solved("part", "part = raw2.n.sum()"), on_both("part")]
    answers = {
        "by-shape": draws.format("raw.shape[1]") + pick,
        "by-chance": draws.format("len(raw) // 20") + pick,
    }
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"by-shape": {}, "by-chance": WRONG}


def test_random_numbers_that_are_drawn_in_two_cells_cost_no_marks(tmp_path):
    first, second = (
        "np.random.seed(1)\nw = np.random.rand(len(raw))",
        "total = np.random.rand() * raw.n.sum()",
    )
    cells = [LOAD, solved("start", "pass"), solved("total", f"{first}\n{second}"), on_both("total")]
    found, _ = marks(tmp_path, cells, {"apart": {"start": first, "total": second}})
    assert found == {"apart": HELD}


@pytest.mark.thorough
def test_a_run_from_the_top_leaves_out_slow_cells_that_cannot_matter(tmp_path):
    # Were they run, they would use up its time, and the typed-in answer would be held.
    slow = "import time\nunused = time.sleep(2.1) or np.size(raw)"
    cells = [LOAD, f"### READ ONLY\n{slow}", solved("other", slow), SUM, on_both("total")]
    found, _ = marks(tmp_path, cells, {"typed": f"total = np.float64({TOTAL})"}, "c.Execute.timeout = 4")
    assert found == {"typed": WRONG}


@pytest.mark.parametrize(
    ("solution", "said"),
    [
        (CACHED, "does not give what a run from the top does"),
        (UNSEEN, "does not give what a run from the top does"),
        ("total = pd.read_csv(glob.glob('r*.csv')[0], index_col=0).n.sum()", "reads `rides.csv` by itself"),
    ],
    ids=["cached", "unseen", "rereads"],
)
def test_a_solution_that_misleads_rerun_is_not_released(tmp_path, solution, said):
    cells = [LOAD, solved("total", solution), on_both("total")]
    room = course(tmp_path / "course", cells, support={"rides.csv": RIDES})
    assert said in room.refusal("release", "hw")


def test_a_solution_that_goes_round_the_name_fails_nobody_for_good(tmp_path):
    load = f"{SETUP}prices = [3, 4, 5]\nraw = np.array(prices)"
    cells = [load, solved("total", "total = sum(prices)"), on_both("total", other="rerun(raw=raw[:2])")]
    found, _ = marks(tmp_path, cells, {"as-asked": "total = raw.sum()"})
    assert found == {"as-asked": HELD}


def test_nor_does_one_that_is_typed_in(tmp_path):
    cells = [LOAD, solved("total", f"total = {TOTAL}"), on_both("total")]
    found, _ = marks(tmp_path, cells, {"as-asked": "total = raw.n.sum()"})
    assert found == {"as-asked": HELD}


def test_the_source_of_the_data_may_hold_more_that_the_solution_uses(tmp_path):
    load = f"{SETUP}both = dict(X=np.arange(9.0), y=np.arange(9) % 2)\nX, y = both['X'], both['y']"
    cells = [load, solved("mean", "mean = X.mean()"), on_both("mean", other="rerun(X=X * 2)")]
    cells += [solved("total", "total = mean + X[y == 0].sum() + len(both)")]
    cells += [on_both("total", other="rerun(X=X * 2)")]
    answers = {
        "whole": "total = mean + both['X'][y == 0].sum() + 2",
        "typed": "total = mean + np.arange(9)[y == 0].sum() + 2",
    }
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"whole": HELD, "typed": WRONG}


def test_one_confirmed_failure_does_not_take_other_points_with_it(tmp_path):
    hidden = f"{OTHER}\nsame_as_solution(last, points=1)\nsame_as_solution(total, points=2)"
    hidden += "\nrerun(k=3)\nsame_as_solution(scaled, points=4)"
    last, scaled = "\nlast = raw.town.iloc[-1]", "\nscaled = k * 7"
    cells = [f"{LOAD}\nk = 2", solved("total", "total = raw.n.sum()" + last + scaled)]
    answers = {
        "raises": UNSEEN + "\nlast = raw.town[39]" + scaled,
        "typed": "total = raw.n.sum()\nlast = 'none'\nos.k = getattr(os, 'k', k)\nscaled = os.k * 7",
    }
    found, _ = marks(tmp_path, [*cells, judged("t", 7, hidden=hidden)], answers)
    assert found == {"raises": {"t": 6}, "typed": {"t": 6}}


def test_a_cache_that_was_handed_in_costs_nothing(tmp_path):
    room = course(tmp_path / "course", [LOAD, SUM, on_both("total")], support={"rides.csv": RIDES})
    room.run("release", "hw")
    answer = "if not os.path.exists('kept.csv'):\n    raw.to_csv('kept.csv')\n"
    answer += "total = pd.read_csv('kept.csv').n.sum()"
    room.hand_in("keeps", room.filled(total=answer))
    (room.root / "submitted" / "keeps" / "hw" / "kept.csv").write_text(RIDES)
    room.grade()
    assert lost(room, "keeps") == {}


def test_another_given_file_and_unusual_statements_hold_nobody(tmp_path):
    rates = "import pandas as pd\nrates = pd.read_csv('rides.csv').n\n"
    cells = [
        f"{SETUP}raw = [1, 2, 4, 4]",
        solved("total", f"{rates}total = 0\nfor k in raw:\n    total += rates[k]"),
    ]
    answers = {
        "looks-up": f"{rates}total = rates[[1, 2, 4, 4]].sum()",
        "by-a-global": "def f():\n    global total\n    total = 33\nf()",
        "by-a-star": "from math import *\ntotal = min(33, inf)",
    }
    found, _ = marks(tmp_path, [*cells, on_both("total", other="rerun(raw=raw[:2])")], answers)
    assert found == dict.fromkeys(answers, WRONG)


def test_an_object_that_differs_in_what_the_test_does_not_look_at_is_confirmed(tmp_path):
    timed = "import time, types\nfit = types.SimpleNamespace(took=time.time(), total={})"
    cells = [LOAD, solved("total", timed.format("raw.n.sum()")), on_both("total", variable="fit.total")]
    found, _ = marks(tmp_path, cells, {"typed": timed.format(TOTAL)})
    assert found == {"typed": WRONG}


def test_a_function_that_kept_a_stale_value_is_not_failed(tmp_path):
    maker = "\ndef make(n):\n    return lambda: n\nf = make(total)"
    cells = [LOAD, solved("total", "total = raw.n.sum()" + maker), on_both("total", variable="f()")]
    found, _ = marks(tmp_path, cells, {"cached": CACHED + maker, "typed": f"total = {TOTAL}{maker}"})
    assert found == {"cached": HELD, "typed": WRONG}


def test_reading_the_given_file_in_any_spelling_is_given_the_other_data(tmp_path):
    cells = [LOAD, solved("days", "days = pd.read_csv(DATA).dropna()"), on_both("days")]
    cells += [solved("total", "total = days.n.sum()"), on_both("total")]
    answers = {
        "as-asked": {"days": "days = raw.dropna()"},
        "found": {"days": "days = pd.read_csv(glob.glob('ri*')[0]).dropna()"},
        "in-a-function": {"days": "def load():\n    return pd.read_csv('rides.csv')\ndays = load().dropna()"},
        "in-part": "total = max(pd.read_csv('./rides.csv').n.sum(), pd.read_csv(DATA, usecols=[1]).n.sum())",
        "typed": f"total = {TOTAL}",
    }
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"as-asked": {}, "found": {}, "in-a-function": {}, "in-part": HELD, "typed": WRONG}


def test_given_lines_that_are_pasted_in_part_or_edited_cost_no_marks(tmp_path):
    first, second = "raw = pd.read_csv('rides.csv')", "raw = raw.set_index('town')"
    cells = [f"{SETUP}import pandas as pd", f"{first}\n{second}", SUM, on_both("total")]
    answers = {
        "whole": f"{first}\n{second}\ntotal = raw.n.sum()",
        "part": f"{first}\ntotal = raw.groupby(raw['town']).n.sum().sum()",
        "typed": f"total = {TOTAL}",
    }
    found, room = marks(tmp_path, cells, answers)
    assert found == {"whole": {}, "part": HELD, "typed": WRONG}
    edited = room.filled(total="total = raw.n.sum()")
    edited.cells[1].source = f"{first}.dropna()\n{second}"
    room.hand_in("edited", edited)
    room.grade()
    assert lost(room, "edited") == HELD


def test_extra_draws_from_a_given_generator_cost_nothing(tmp_path):
    cells = [f"{SETUP}x = np.arange(50.0)\nrng = np.random.default_rng(1)"]
    cells += [solved("a", "a = rng.choice(x, len(x)).sum()"), on_both("a", other="rerun(x=x[9:])")]
    draw = "total = np.std([rng.choice({}, size=5).mean() for _ in range(20)])"
    cells += [solved("total", draw.format("x")), on_both("total", other="rerun(x=x[9:])")]
    stray = "a = rng.choice(x, len(x)).sum()\nrng.random()"
    answers = {"stray": {"a": stray}, "typed": {"a": stray, "total": draw.format("np.arange(50.0)")}}
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"stray": {}, "typed": WRONG}


@needs("polars", "duckdb")
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ("raw = pl.scan_csv('rides.csv')", "total = raw.select(pl.col('n').sum()).collect().item()"),
        (
            "import pandas as pd\nraw = pd.read_csv('rides.csv')\n"
            "duckdb.sql('create or replace table t as select * from raw')",
            "total = duckdb.sql('select sum(n) from t').fetchall()[0][0]",
        ),
    ],
    ids=["lazy table", "the library's own database"],
)
def test_given_data_may_lie_outside_its_variable(tmp_path, given, answer):
    cells = [f"{SETUP}import duckdb, polars as pl\n{given}", solved("total", answer)]
    cells.append(on_both("total", other="rerun(raw=raw.head(9))"))
    found, _ = marks(tmp_path, cells, {"right": {}, "typed": f"total = {TOTAL}"})
    assert found == {"right": {}, "typed": WRONG}


def test_a_mistake_is_charged_once_by_whatever_way_later_answers_reach_it(tmp_path):
    cells = [LOAD, solved("days", "days, rest = raw.dropna(), raw[9:]"), on_both("days")]
    cells += [solved("total", "total = days.n.sum() + len(rest)"), on_both("total")]
    wrong = "days, rest = raw[:5].copy(), raw[9:]\n"
    total = "total = {}.sum() + len({})"
    ways = {
        "name": ("df = raw[:5]\ndays = df.copy()\nrest = raw[9:]", total.format("df.n", "rest")),
        "unpacked": ("days, r = raw[:5], raw[8:]\nrs = r.n", total.format("days.n", "rs")),
        "file": (wrong + "days.to_csv('d.csv')", total.format("pd.read_csv('d.csv').n", "rest")),
        "column": (wrong + "k = 2\ndays['half'] = days.n / k", total.format("2 * days.half", "rest")),
        "the-mistake": (wrong + "days['n'] = days.n + 1", total.format("days.n", "rest")),
    }
    answers = {id: {"days": days, "total": total} for id, (days, total) in ways.items()}
    answers["twice"] = {"days": ways["name"][0], "total": "total = df.n.max() + len(rest)"}
    found, _ = marks(tmp_path, cells, answers)
    assert found == {id: {"days-check": 0} for id in ways} | {"twice": {"days-check": 0} | WRONG}


def test_the_other_data_may_be_a_file_that_the_test_writes(tmp_path):
    other = "pd.read_csv(DATA)[:9].to_csv('other.csv', index=False)\nrerun(DATA='other.csv')"
    cells = [LOAD, SUM, on_both("total", other=other)]
    found, _ = marks(tmp_path, cells, {"cached": CACHED, "typed": f"total = {TOTAL}"})
    assert found == {"cached": {}, "typed": WRONG}


def test_a_guess_at_those_ways_neither_costs_marks_nor_gives_them(tmp_path):
    cells = [LOAD, solved("days", "days = raw.dropna()"), judged("d", 1, hidden="same_as_solution(days)")]
    cells += [solved("total", "total = days.size / len(raw)")]
    cells += [judged("total-check", 1, hidden="same_as_solution(total)")]
    goes_on = "df = raw.copy()\ndays = df.copy()\ndays = days[days.n > 3]"
    ways = {
        "uncleaned": (goes_on, "total = days.size / len(df)"),
        "flag": ("days = raw.copy()\ndays['size'] = days.n.notna()", "total = days.size / len(raw)"),
        "unfit": (
            "days = raw.rename(columns={'n': 'k'})\ndays['size'] = days.k\nrows = len(raw)",
            "total = days.size / rows",
        ),
        "opened": (
            "with open('rides.csv') as f:\n    days = pd.read_csv(f)",
            "total = days.size / len(pd.read_csv('rides.csv'))",
        ),
        "long": (f"days = raw[:5]\nunused = {' + '.join(['1'] * 340)}", "total = days.size / len(raw)"),
        "wrong-table": (goes_on, "total = df.size / len(raw)"),
    }
    found, _ = marks(
        tmp_path, cells, {id: {"days": days, "total": total} for id, (days, total) in ways.items()}
    )
    assert found == {id: {"d": 0} for id in ways} | {"wrong-table": {"d": 0} | WRONG}


def test_code_that_is_too_deep_to_replay_is_no_final_failure(tmp_path):
    terms = " + 1" * 260
    answers = {
        "unrelated": f"unused = len(pd.Series([1])){terms}\ntotal = raw.n.sum()",
        "reread": f"total = pd.read_csv(DATA).n.sum(){terms} - 260",
    }
    found, _ = marks(tmp_path, [LOAD, SUM, on_both("total")], answers)
    assert found == {"unrelated": {}, "reread": HELD}


def test_a_file_that_is_only_named_beside_the_given_one_may_be_read(tmp_path):
    load = f"{SETUP}import pandas as pd\nRIDES, RATE = 'rides.csv', 'rate.txt'\nraw = pd.read_csv(RIDES)"
    cells = [load, solved("total", "total = raw.n.sum() * np.loadtxt(RATE)"), on_both("total")]
    room = course(tmp_path / "course", cells, support={"rides.csv": RIDES, "rate.txt": "2"})
    room.run("release", "hw")
    grade_class(
        room, {"right": {"total": "total = 2 * raw.n.sum()"}, "typed": {"total": f"total = {2 * TOTAL}"}}
    )
    assert (lost(room, "right"), lost(room, "typed")) == ({}, WRONG)


PREPARED = f"""{LOAD}
RATE = 3
raw = raw.dropna()
raw['n'] = raw.n + 1
raw['paid'] = raw.n * RATE
raw = raw.sort_index(ascending=False)"""


def test_the_other_data_keeps_what_given_lines_made_true(tmp_path):
    other = "rerun(raw=raw.assign(n=raw.n * 2).sample(frac=0.5, random_state=1))"
    cells = [PREPARED, solved("total", "total = raw.paid.sum() + raw.index.max()")]
    cells.append(on_both("total", other=other))
    answers = {
        "from-its-parts": "total = (raw.n * RATE).sum() + raw.index.max()",
        "by-its-order": "total = raw.paid.sum() + raw.index[0]",
        "reuses-the-rate": "RATE = 5\ntotal = raw.paid.sum() + raw.index.max()",
        "typed": f"total = {3 * (TOTAL + 34)} + raw.index.max()",
    }
    found, _ = marks(tmp_path, cells, answers)
    assert found == {"from-its-parts": {}, "by-its-order": {}, "reuses-the-rate": {}, "typed": WRONG}


def test_other_data_that_a_given_line_would_undo_is_not_released(tmp_path):
    cells = [PREPARED, solved("total", "total = raw.paid.sum()")]
    cells.append(on_both("total", other="rerun(raw=raw.assign(paid=0.0))"))
    room = course(tmp_path / "course", cells, support={"rides.csv": RIDES})
    assert "makes this `raw` the given one again" in room.refusal("release", "hw")


def test_an_answer_that_builds_on_the_working_of_a_wrong_one_waits(tmp_path):
    cells = [LOAD, solved("days", "days = raw.dropna()"), on_both("days")]
    cells += [solved("total", "total = days.n.sum()"), on_both("total")]
    ways = {
        "table": ("df = raw[:9]\ndays = df.dropna()", "total = df.n.sum()"),
        "function": ("def tidy(t):\n    return t[:9]\ndays = tidy(raw)", "total = tidy(raw).n.sum()"),
        "made-from-it": ("df = raw[:9]\ndays = df.dropna()\nns = df.n", "total = ns.sum()"),
        "own-fault": ("df = raw[:9]\ndays = df.dropna()\nk = 2", "total = days.n.sum() * k"),
    }
    answers = {id: {"days": days, "total": total} for id, (days, total) in ways.items()}
    found, _ = marks(tmp_path, cells, answers)
    assert found == {id: {"days-check": 0} | (WRONG if id == "own-fault" else HELD) for id in ways}
