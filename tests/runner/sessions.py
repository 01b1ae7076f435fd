"""Students' processes without a course around them."""

from contextlib import contextmanager

from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import ForkServers, new_scratch
from fairmark.runner.policy import Policy
from fairmark.runner.session import Session
from fairmark.runner.workspace import Workspace


@contextmanager
def sessions(runner="fork", preload=(), **limits):
    """Gives a function that starts a session."""
    interpreters = {"": find_interpreter("", runner)}
    with ForkServers(new_scratch(), interpreters, Policy(**limits), list(preload)) as servers:
        launchers = servers.ready()

        @contextmanager
        def start(seed="s01", files=None):
            with (
                Workspace(launchers.scratch, "work", files or {}, {}) as workspace,
                Session(launchers.by_kernel[""], workspace, seed) as session,
            ):
                yield session

        yield start


def printed(session, source):
    run = session.run(source)
    assert run.completed, run
    return "".join(output.get("text", "") for output in run.outputs).strip()


def work(seconds):
    """A cell that computes for so long. It does not use `time`, which would keep it from being shared."""
    return f"import os\nend = sum(os.times()[:2]) + {seconds}\nwhile sum(os.times()[:2]) < end: pass"
