import gc
import signal
import time
from contextlib import suppress

from fairmark.pages import render_budget
from fairmark.pages.render_budget import RenderBudget


def spin(seconds=10):
    """Far longer than any limit, yet it ends if the limit fails."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(10_000))
    return "finished"


def test_work_that_swallows_an_interruption_is_stopped_all_the_same(monkeypatch):
    monkeypatch.setattr(render_budget, "SECONDS_PER_CELL", 0.05)

    def stubborn():
        with suppress(BaseException):
            spin()
        return spin()

    assert RenderBudget().attempt(stubborn) is None
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_collecting_other_garbage_is_neither_interrupted_nor_held_against_a_cell():
    in_the_cell, finalised = False, []

    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            finalised.append(in_the_cell)

    def allocate():
        nonlocal in_the_cell
        in_the_cell = True
        held.clear()
        count = len([[] for _ in range(5_000)])  # enough to start a collection, were the collector running
        in_the_cell = False
        return str(count)

    gc.collect()
    held = [Garbage()]
    assert RenderBudget().attempt(allocate) == "5000"
    assert gc.isenabled()
    gc.collect()
    assert finalised == [False]
