import gc
import signal
import time
from contextlib import suppress

import pytest

from fairmark.pages import render_budget as render_budget
from fairmark.pages.render_budget import RenderBudget


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(render_budget, "SECONDS_PER_CELL", 0.05)


def spin(seconds=3):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(10_000))
    return "finished"


def test_work_that_swallows_an_interruption_is_stopped_all_the_same():
    def stubborn():
        with suppress(BaseException):
            spin()
        return spin()

    assert RenderBudget().attempt(stubborn) is None
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_collecting_other_garbage_is_neither_interrupted_nor_held_against_a_cell():
    finalised = []

    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            finalised.append(spin(0.2))

    def allocate():
        held.clear()
        return str(len([[] for _ in range(5_000)]))

    gc.collect()
    held = [Garbage()]
    assert RenderBudget().attempt(allocate) == "5000"
    assert gc.isenabled()
    gc.collect()
    assert finalised == ["finished"]
