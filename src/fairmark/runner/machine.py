"""Limits of the grading machine's own that are lower than the course allows. They are no student's fault."""

from __future__ import annotations

import resource
from contextlib import suppress
from pathlib import Path

import psutil

from fairmark.runner.policy import MIB, Policy

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def lower_limits(policy: Policy) -> str:
    """A sentence that names them. Empty if the machine can give all that the course allows."""
    # Python and the libraries come on top of `memory_mb`. This process stands in for them.
    ours = psutil.Process().memory_info()
    memory = policy.memory_mb * MIB
    limits = [
        ("`ulimit -v`", _ulimit(resource.RLIMIT_AS), memory + 2 * ours.vms, "memory_mb"),
        ("`ulimit -d`", _ulimit(resource.RLIMIT_DATA), memory + ours.rss, "memory_mb"),
        ("memory", _memory(), memory + ours.rss, "memory_mb"),
        ("`ulimit -f`", _ulimit(resource.RLIMIT_FSIZE), policy.file_size_mb * MIB, "file_size_mb"),
    ]
    return " ".join(
        f"The grading machine's {name} is {limit // MIB:,.0f} MiB, too little for c.Fairmark.{setting}."
        for name, limit, needed, setting in limits
        if limit < needed
    )


def _ulimit(kind: int) -> float:
    soft = resource.getrlimit(kind)[0]
    return float("inf") if soft == resource.RLIM_INFINITY else soft


def _memory() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
