import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.observe.time_limit import time_limit, with_deadline


def spin(seconds=10):
    """Far longer than any limit, yet it ends if the limit fails."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(1000))


@pytest.fixture(params=["by a signal", "by another thread"])
def run(request):
    if request.param == "by a signal":
        return lambda work: work()

    def in_a_thread(work):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()

    return in_a_thread


def test_a_loop_is_stopped(run):
    with pytest.raises(Stopped, match=r"still running after 0\.05 s"):
        run(time_limit(0.05)(spin))
    with pytest.raises(TimeoutError):
        run(with_deadline(spin, 0.05))


def test_waiting_does_not_count_against_a_deadline(run):
    assert run(with_deadline(lambda: time.sleep(0.3) or "done", 0.1)) == "done"


def test_nothing_is_interrupted_once_the_limit_has_ended(run):
    def work():
        with time_limit(0.2):
            pass
        spin(0.3)
        return "done"

    assert run(work) == "done"


def test_a_slow_import_is_not_stopped(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text(
        "import signal\nsignal.raise_signal(signal.SIGALRM)\nloaded = True"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with time_limit(60):
        assert __import__("slow_library").loaded
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)
