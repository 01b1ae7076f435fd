"""Seeded property tests of the handlers."""

import json

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fairmark.checks.values import wire
from fairmark.checks.values.compare import fingerprint, has_nan
from fairmark.checks.values.show import describe, show
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.values.test_values import SAMPLES, sent
from tests.checks.values.words import told

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
words = st.text("aé\0\n \ud800", max_size=3)
keys = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), words, st.binary(max_size=3)),
    *(st.fractions(), st.dates(), st.datetimes(), st.timedeltas(), st.complex_numbers()),
    st.decimals(allow_nan=False),
)
any_arrays = arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
values = st.recursive(
    keys | any_arrays,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.frozensets(keys, max_size=3),
        st.dictionaries(keys, inner, max_size=3),
    ),
    max_leaves=6,
)
rows = st.tuples(st.integers(-2, 2), st.sampled_from([0.3, -1.5, np.nan]), st.sampled_from(["a", "b", None]))
tables = st.lists(rows, min_size=1, max_size=6).map(lambda rows: pd.DataFrame(rows, columns=["n", "x", "s"]))


def use(value, other):
    """All that the judge does with a student's value."""
    for tolerance in (Tolerance(), Tolerance(order=False), Tolerance(exact_type=True)):
        assert isinstance(told(value, other, tolerance), str)
    assert show(value) and describe(value) and repr(fingerprint(value)) and has_nan(value) in (True, False)


@seeded
@given(values, values)
def test_a_value_crosses_whole_and_can_be_compared_with_any_other(value, other):
    back = sent(value)
    assert type(back) is type(value)
    assert json.dumps(wire.encode(back)) == json.dumps(wire.encode(value))
    assert not told(back, value, Tolerance())
    assert not told(back, value, Tolerance(order=False))
    use(back, other)


@seeded
@given(tables, st.randoms(use_true_random=False))
def test_a_shuffled_table_agrees_until_a_value_moves(table, rng):
    shuffled = table.iloc[rng.sample(range(len(table)), len(table))][rng.sample(list(table), 3)]
    shuffled = shuffled.assign(x=shuffled.x * [1 + rng.uniform(-1e-8, 1e-8) for _ in table.x])
    shuffled = sent(shuffled.astype({"n": rng.choice(["Int64", "category", float]), "s": "category"}))
    assert not told(shuffled, table, Tolerance(order=False))
    moved = table.copy()
    moved.loc[rng.randrange(len(table)), "n"] += 1
    assert told(shuffled, moved, Tolerance(order=False))


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), words), max_size=5), st.data())
def test_lists_agree_in_any_order_just_when_their_sorted_forms_are_equal(items, data):
    other = data.draw(st.lists(st.sampled_from(items), max_size=5)) if items else []
    assert (not told(other, items, Tolerance(order=False))) == (sorted(other) == sorted(items))
    assert (not told(other, items, Tolerance())) == (other == items)


def test_a_damaged_tree_of_any_kind_is_refused_or_is_safe_to_use():
    rng = np.random.default_rng(0)
    junk = [None, -1, 0, 10**30, 1.5, "", "O", "list", "M8", [], {}, [[]], [-1], ["list", []], ["NA"], True]

    def damage(node):
        if not isinstance(node, list) or not node or rng.random() < 0.1:
            return junk[rng.integers(len(junk))]
        at = rng.integers(len(node))
        return [*node[:at], damage(node[at]), *node[at + 1 :]]

    refused = 0
    for sample in SAMPLES:
        tree = wire.encode(sample)
        for _ in range(15):
            try:
                value = wire.decode(damage(tree))
            except wire.WireError:
                refused += 1
            else:
                use(value, sample)
    assert refused > 500
