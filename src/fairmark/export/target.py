"""Checking that --to names a file that a sheet may be written to."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.lms.sheet_file import read_sheet


def require_ending(target: Path, *others: str) -> None:
    if target.is_dir() or target.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx", *others):
        raise FairmarkError(
            f"A sheet cannot be written to {target}. Give --to a file name that ends in .csv or .xlsx."
        )


def require_own_sheet(target: Path, advice: str) -> None:
    """A table of ours must not replace a download."""
    require_ending(target)
    system = ""
    with suppress(FairmarkError):
        system = read_sheet(target).system
    if system:
        raise FairmarkError(f"{target} is a sheet from an LMS, and would be lost. {advice}")
