"""How each command grows with the class, and what Dask adds to a submission."""

from __future__ import annotations

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from benchmarks.courses import LIGHT, light, make_class, scores
from benchmarks.measure import ENVIRONMENT, measure, prepare
from fairmark.batch.local import usable_cores

COMMANDS = {
    "grade": ["grade", "hw"],
    "grade, unchanged": ["grade", "hw"],
    "feedback": ["feedback", "hw"],
    "report": ["report", "hw"],
    "export": ["export", "hw", "--to", "marks.csv"],
}
DASK_SIZE = 1000


def grow(root: Path, size: int) -> None:
    make_class(root, light(), LIGHT, size)
    for name, arguments in COMMANDS.items():
        cost = measure(root, "fairmark", *arguments)
        each = 1000 * cost.wall / size
        print(f"{size:6} {name:17} {cost.wall:7.1f} s {each:7.2f} ms each {cost.peak_mb:5.0f} MB", flush=True)


def dask_overhead(folder: Path, size: int) -> None:
    """A scheduler and a one-thread worker for each core, all on this machine."""
    local, remote, file = folder / "local", folder / "dask", folder / "scheduler.json"
    for root in (local, remote):
        make_class(root, light(), LIGHT, size)
    alone = measure(local, "fairmark", "grade", "hw")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(file)]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        for role in [["scheduler", "--port", "0"], *[worker] * usable_cores()]:
            command = ["dask", *role, *shared]
            process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        time.sleep(1)
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(usable_cores(), timeout=60)
            address = client.scheduler_info()["address"]
        cluster = measure(remote, "fairmark", "grade", "hw", "--scheduler", address, alone=False)
    extra = 1000 * (cluster.wall - alone.wall) / size
    print(
        f"{size} on Dask: {cluster.wall:.1f} s against {alone.wall:.1f} s locally: {extra:.1f} ms more each"
    )
    print("The scores are", "the same" if scores(local) == scores(remote) else "DIFFERENT")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000, 10_000])
    sizes = parser.parse_args().sizes
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            grow(Path(folder, str(size)), size)
        dask_overhead(Path(folder), min(DASK_SIZE, max(sizes)))
