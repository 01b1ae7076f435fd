"""Waiting for a core is never charged. Computing, sleeping and being blocked are."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.runner.sessions import sessions

WORK = """
import os, subprocess, sys, threading, time
def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""
BUSY = "import time\nend = time.time() + 120\nwhile time.time() < end: pass"


@contextmanager
def on_a_crowded_core(rivals):
    """This process, and all that it starts, shares one core with so many busy loops."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    loops = [subprocess.Popen([sys.executable, "-Sc", BUSY], start_new_session=True) for _ in range(rivals)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
        os.sched_setaffinity(0, cores)


@pytest.fixture(scope="module")
def start():
    with sessions(cell_seconds=0.5, notebook_seconds=1) as start:
        yield start


def test_work_that_fits_the_limit_is_not_stopped_on_a_crowded_core(start):
    with start() as session:
        session.run(f"{WORK}\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])")
        with on_a_crowded_core(rivals=4):
            for source in (
                "work(0.15)",
                "t = threading.Thread(target=work, args=[0.15]); t.start(); t.join()",
                "for _ in range(10): os.wait() if os.fork() else (work(0.015), os._exit(0))",
            ):
                assert session.run(source).completed, source
        assert not session.overdue


ENDLESS = {
    "sleeps": "time.sleep(60)",
    "naps": "for _ in range(6000): time.sleep(0.01)",
    "is-blocked": "os.read(os.pipe()[0], 1)",
    "waits-for-a-sleeper": "subprocess.run(['sleep', '60'])",
    "has-a-child-compute": "os.wait() if os.fork() else (work(20), os._exit(0))",
    "goes-last": "os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0)); work(20)",
    "crowds-itself-out": "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    "for _ in range(3): os.fork()\nwork(3)",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_cell_is_stopped_however_it_spends_its_time(start, name):
    with start() as session:
        session.run(WORK)
        assert "0.5 seconds" in session.run(ENDLESS[name]).stopped
        assert not session.starved


def test_a_cell_that_never_gets_its_time_is_stopped_and_the_machine_is_blamed(start, monkeypatch):
    with start() as session:
        session.run(WORK)
        monkeypatch.setattr("fairmark.runner.clock.Clock._owed", lambda _: 0)
        monkeypatch.setattr("fairmark.runner.clock._MOST_SLOWDOWN", 0)
        monkeypatch.setattr("fairmark.runner.clock._SPARE_SECONDS", 0)
        assert session.run("time.sleep(60)").stopped
        assert session.starved
