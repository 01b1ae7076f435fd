"""The CPU time for a table to reach a student's function, come back, and be compared.

    python -m benchmarks.tables [--rows 250000 500000 1000000] [--numbers 10]

Both ends run in this process, with the reply passed through JSON as it is between processes.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import pandas as pd

from fairmark.checks.remote.responder import in_process
from fairmark.checks.remote.student import Student
from fairmark.checks.values.compare import difference
from fairmark.checks.values.tolerance import Tolerance
from fairmark.checks.values.wording import sentence


def table_of(rows: int, numbers: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(rows, numbers))).assign(
        name=[f"name {i}" for i in range(rows)],
        city=rng.choice(["Oslo", "Lima", "Pune"], rows),
        day=pd.Timestamp("2024") + pd.to_timedelta(rng.integers(365, size=rows), "D"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 500_000, 1_000_000])
    parser.add_argument("--numbers", type=int, default=10, help="columns of floats, beside text and dates")
    options = parser.parse_args()
    print("     rows     MB  there and back  compared  in any order   (seconds of CPU)")
    for rows in options.rows:
        table = table_of(rows, options.numbers)
        student = Student(in_process({"backwards": lambda table: table[::-1]}))
        times = [time.process_time()]
        got = student.call("backwards", (table,), {}, as_data=True).value
        times.append(time.process_time())
        for expected, order in ((table[::-1], True), (table, False)):
            if fault := difference(got, expected, Tolerance(order=order)):
                raise SystemExit(sentence(fault))
            times.append(time.process_time())
        trip, ordered, unordered = np.diff(times)
        size = table.memory_usage(deep=True).sum() / 1e6
        print(f"{rows:9,} {size:6.0f} {trip:15.2f} {ordered:9.2f} {unordered:13.2f}")


if __name__ == "__main__":
    main()
