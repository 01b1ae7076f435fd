from fairmark.checks.cells import key as keys
from fairmark.checks.cells.key import CellKey
from fairmark.checks.cells.part import Part
from fairmark.checks.selfcheck.judged_cells import CellChecks


def test_a_cell_that_is_stopped_while_it_is_set_up_does_not_pass():
    source = "assert n"
    key = CellKey("slow", 1, source, [], [Part("slow", source, setup=["n = sum(1 for _ in range(10**8))"])])
    stored = {"key": keys.store(key), "subjects": [], "stubs": [], "seconds": 0.05, "has_hidden": False}
    assert CellChecks([stored]).headlines({}) == {"slow": "Not right yet"}
