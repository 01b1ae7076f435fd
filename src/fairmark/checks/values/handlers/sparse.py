"""SciPy's sparse matrices and arrays. Their format does not matter, and a dense array can stand for one."""

from __future__ import annotations

import math
from typing import Any

from ..closeness import close
from ..fault import Fault, Problem
from ..kind import ARRAY, Kind, kind_of, numbers_fingerprint
from ..show import MOST_ITEMS, show
from ..tolerance import Tolerance
from ..wire import MAX_BYTES, Decoder, Encoder, require
from .arrays import decode_array, numbers_difference

# By format, the bytes that each row and column may take however empty it is.
_OVERHEAD = {"coo": 0, "dok": 0, "csr": 4, "csc": 4, "bsr": 4, "dia": 0, "lil": 128}
_MOST_AXES = 8
_SIZE_LIMIT = 2**62  # so that an entry's flat position fits in 64 bits


def _entries(matrix: Any) -> tuple[list[Any], Any]:
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    places = getattr(entries, "coords", None) or (entries.row, entries.col)
    return list(places), entries.data


def _flat_entries(matrix: Any) -> tuple[Any, Any]:
    """Each entry's position, as if the matrix were one row, and its value."""
    import numpy as np

    places, values = _entries(matrix)
    return np.ravel_multi_index(places, matrix.shape), values


class Sparse(Kind):
    types = ("scipy.sparse:spmatrix", "scipy.sparse:sparray")
    tags = ("sparse",)
    imports = tuple(
        f"scipy.sparse:{layout}_{family}" for layout in _OVERHEAD for family in ("matrix", "array")
    )

    def claims(self, cls: type) -> bool:
        return cls.__name__.startswith("dok_") and cls.__module__.startswith("scipy.")  # it is a dict too

    def encode(self, value: Any, out: Encoder) -> Any:
        import scipy.sparse

        places, data = _entries(value)
        family = "matrix" if isinstance(value, scipy.sparse.spmatrix) else "array"
        return ["sparse", value.format, family, list(map(int, value.shape)), out.each([data, *places])]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np
        import scipy.sparse

        layout, family, shape, nodes = body
        data, *places = (decode_array(node, source, 1) for node in nodes)
        require(len(shape) <= _MOST_AXES)
        for length in shape:
            require(type(length) is int and length >= 0)
        require(math.prod(shape) < _SIZE_LIMIT)
        require(data.dtype.kind in "biufc")
        require(all(place.dtype.kind == "i" for place in places))
        objects = len(data) if layout in ("dok", "lil") else 0
        source.spend(sum(shape) * _OVERHEAD[layout], items=objects)
        if layout == "dia":  # each diagonal is stored in full
            source.spend(len(np.unique(places[1] - places[0])) * max(shape) * data.itemsize)
        make = {"matrix": scipy.sparse.coo_matrix, "array": scipy.sparse.coo_array}[family]
        matrix = make((data, tuple(places)), shape=tuple(shape))
        return matrix.tobsr((1, 1)) if layout == "bsr" else matrix.asformat(layout)

    def numbers(self, value: Any) -> Any:
        dense_bytes = math.prod(value.shape) * value.dtype.itemsize
        return value.toarray() if dense_bytes <= MAX_BYTES else None

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        import numpy as np

        is_sparse = kind_of(got) is self
        if not is_sparse or tolerance.any_order:
            dense = self.numbers(expected)
            if dense is not None:
                return numbers_difference(got, dense, tolerance)
        if not is_sparse or got.shape != expected.shape:
            return Fault(Problem.TYPE, got, expected)

        theirs, their_values = _flat_entries(got)
        ours, our_values = _flat_entries(expected)
        places = np.union1d(theirs, ours)
        given = np.zeros(len(places), their_values.dtype)
        given[np.searchsorted(places, theirs)] = their_values
        wanted = np.zeros(len(places), our_values.dtype)
        wanted[np.searchsorted(places, ours)] = our_values

        agree = close(given, wanted, tolerance)
        if agree.all():
            return None
        wrong = agree.argmin()
        at = list(map(int, np.unravel_index(places[wrong], got.shape)))
        return Fault(Problem.SPARSE_ENTRY, given[wrong], wanted[wrong], at=at)

    def family(self, value: Any) -> str:
        return ARRAY

    def describe(self, value: Any) -> str:
        return f"a sparse matrix of shape {value.shape}"

    def show(self, value: Any) -> str:
        if not 0 < math.prod(value.shape) <= MOST_ITEMS:
            return f"<{self.describe(value)}>"
        return f"{type(value).__name__}({show(value.toarray().tolist())})"

    def fingerprint(self, value: Any) -> Any:
        return value.shape, numbers_fingerprint(_entries(value)[1])

    def update(self, value: Any, changed: Any) -> bool:
        if value.format == "dok":  # which is a dict underneath
            return False
        vars(value).update(vars(changed))
        return True
