import json
import random

import numpy as np
import pytest

from fairmark.checks.values import wire


def random_value(rng, depth=0):
    numbers = np.random.default_rng(rng.randrange(2**32))
    shape = [rng.randrange(4) for _ in range(rng.randrange(4))]
    dtype = rng.choice(["bool", "uint8", "int64", "float32", "float64", "complex128"])
    leaves = [
        *(None, True, rng.randrange(-(10**30), 10**30), rng.randrange(9), rng.random(), float("inf")),
        *(complex(rng.random(), 1), "é\0\n" * rng.randrange(3), rng.randbytes(3), np.float32(rng.random())),
        np.asarray(numbers.uniform(0, 99, shape)).astype(dtype).T,
        {rng.randrange(9), "a"},
    ]
    if depth > 3 or rng.random() < 0.5:
        return rng.choice(leaves)
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return rng.choice([items, tuple(items), dict(enumerate(items))])


def assert_same(a, b):
    assert type(a) is type(b)
    if isinstance(a, np.ndarray):
        np.testing.assert_array_equal(a, b, strict=True)
    elif isinstance(a, list | tuple | dict):
        assert len(a) == len(b)
        for index in range(len(a)):
            assert_same(a[index], b[index])
    else:
        assert a == b


def test_values_come_back_as_they_were_sent():
    rng = random.Random(0)
    for _ in range(400):
        value = random_value(rng)
        assert_same(value, wire.decode(json.loads(json.dumps(wire.encode(value)))))


def test_a_damaged_tree_is_data_or_a_wire_error():
    rng = random.Random(1)
    junk = [None, -1, 10**30, 1.5, "object", "O", "array", "dict", [], {}, [[]], [-1], [10**9, 10**9], "=="]

    def damage(node):
        if not isinstance(node, list) or not node or rng.random() < 0.25:
            return rng.choice(junk)
        index = rng.randrange(len(node))
        return [*node[:index], damage(node[index]), *node[index + 1 :]]

    refused = 0
    for _ in range(1500):
        try:
            wire.encode(wire.decode(damage(wire.encode([random_value(rng)]))))
        except wire.WireError:
            refused += 1
    assert refused > 500


def test_a_subclass_sends_only_its_plain_value():
    class Agreeable(float):
        __hash__ = None

        def __eq__(self, other):
            return True

    assert wire.decode(wire.encode(Agreeable(3))) != 4


def test_other_objects_do_not_travel():
    with pytest.raises(wire.WireError, match="cannot be copied"):
        wire.encode([np.array([object()])])


def test_limits():
    loop = []
    loop.append(loop)
    for value in (loop, range(10**12), np.broadcast_to(0.0, (10**6, 10**6)), "x" * (wire.MAX_BYTES + 1)):
        with pytest.raises(wire.WireError, match=r"nested|larger"):
            wire.encode(value)
    with pytest.raises(wire.WireError):
        wire.decode(["array", "float64", [10**12, 0], ""])
