"""Timing a command together with every process that it starts. Linux only."""

from __future__ import annotations

import compileall
import multiprocessing
import os
import resource
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

import fairmark
from fairmark.runner.sandbox import libc

ENVIRONMENT = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_mb: float  # of the command's own process


def prepare() -> None:
    """Compile everyone's bytecode, and adopt orphans so that their time is counted too."""
    for folder in (sysconfig.get_path("purelib"), Path(fairmark.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)
    _adopt_orphans()
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.2f}")


def measure(root: Path, *command: str, alone: bool = True) -> Cost:
    """`alone`: this process has no other children, so it can wait for all of them."""
    before, began, peak = _children_cpu(), time.perf_counter(), 0.0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
            time.sleep(0.02)
        wall = time.perf_counter() - began
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
    with suppress(ChildProcessError):
        while alone:
            os.wait()
    return Cost(wall, _children_cpu() - before, peak)


def measure_together(roots: list[Path], *command: str) -> list[Cost]:
    """The same command in each folder."""
    return at_once(*(partial(measure, root, *command) for root in roots))


def at_once(*tasks: Callable[[], Any]) -> list[Any]:
    """What each returns, when all share one core. Its speed varies, and so varies for all of them alike."""
    with multiprocessing.get_context("fork").Pool(len(tasks), _start_measurer) as pool:
        return pool.map(_run_or_raise, tasks, chunksize=1)


def _start_measurer() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    _adopt_orphans()


def _run_or_raise(task: Callable[[], Any]) -> Any:
    try:
        return task()
    except SystemExit as failure:  # which a pool would wait on for ever
        raise RuntimeError(str(failure)) from None


def _adopt_orphans() -> None:
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)


def peak_memory_mb(root: Path, *command: str) -> float:
    """Of all its processes together, with each shared page counted once (PSS). Measuring slows it down."""
    process = subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        # They are held still, or a page could be counted for one process and then again for its fork.
        family = psutil.Process().children(recursive=True)
        _signal(family, signal.SIGSTOP)
        try:
            peak = max(peak, sum(map(_pss, psutil.Process().children(recursive=True))))
        finally:
            _signal(family, signal.SIGCONT)
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed")
    return peak / 1e6


def _signal(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _pss(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
