"""The command that packs an assignment for Colab or Gradescope."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

if TYPE_CHECKING:
    from fairmark.course.folder import Course

_GRADESCOPE_MB, _GRADESCOPE_MINUTES = 768, 10  # its defaults
_MOST_MINUTES = 40  # that it can be set to


@click.command()
@assignment_argument
@click.option(
    "--for",
    "platform",
    type=click.Choice(["colab", "gradescope"], case_sensitive=False),
    required=True,
    help="colab: each notebook as one file, for students. gradescope: an autograder, as a zip.",
)
@click.option(
    "--to", type=click.Path(path_type=Path), required=True, help="The file to write, or for colab a folder."
)
@click.option(
    "--memory",
    type=click.IntRange(min=512),
    metavar="MB",
    help=f"The memory that Gradescope is set to allow, if not {_GRADESCOPE_MB}.",
)
@click.option(
    "--minutes",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"The time that Gradescope is set to allow, if not {_GRADESCOPE_MINUTES}.",
)
@click.option("--skip-audit", is_flag=True, help="Do not run the solution or look for leaks first.")
@course_option
def pack(
    assignment: str,
    platform: str,
    to: Path,
    memory: int | None,
    minutes: int | None,
    skip_audit: bool,
    folder: Path | None,
) -> None:
    """Pack an assignment for Colab or Gradescope."""
    if platform == "colab" and (memory or minutes):
        raise click.UsageError("--memory and --minutes go with --for gradescope.")
    if minutes and minutes > _MOST_MINUTES:
        raise click.UsageError(f"Gradescope allows {_MOST_MINUTES} minutes at most. Give --minutes no more.")
    course = open_course(folder, assignment)
    if platform == "colab":
        _colab(course, assignment, to, not skip_audit)
    else:
        _gradescope(
            course, assignment, to, not skip_audit, memory or _GRADESCOPE_MB, minutes or _GRADESCOPE_MINUTES
        )


def _colab(course: Course, assignment: str, to: Path, audit: bool) -> None:
    from fairmark.pack.colab import pack_for_colab

    for path in pack_for_colab(course, assignment, to, audit=audit, say=say):
        say(f"Wrote {path} ({path.stat().st_size / 1024:,.0f} KiB), which needs no file beside it.")
    if audit:
        say("The solution passes, and no secret was found in what was packed.")


def _gradescope(course: Course, assignment: str, to: Path, audit: bool, memory: int, minutes: int) -> None:
    from fairmark.pack.gradescope.build import pack_for_gradescope

    packed = pack_for_gradescope(
        course, assignment, to, audit=audit, memory_mb=memory, minutes=minutes, say=say
    )
    say(f"Wrote {to}. It holds the solution, so keep it from students.")
    say(f"In Gradescope, set the autograder's points to {sum(packed.points(automatic=True).values()):g}.")
    if by_hand := [f"{packed.title(*cell)} ({points:g})" for cell, points in packed.points(False).items()]:
        say(f"Enable manual grading there, with a question for each of: {', '.join(by_hand)}.")
    policy = packed.bundle.policy
    if policy.memory_mb < course.settings.memory_mb:
        say(
            f"To fit in {memory} MB, a notebook may use {policy.memory_mb} MiB there, and not "
            f"{course.settings.memory_mb}. For more, raise Gradescope's limit and pass it as --memory."
        )
    if names := sorted(policy.environment.keys() & set(course.settings.allow_env)):
        say(f"The zip holds your values of {', '.join(names)} (c.Fairmark.allow_env).")


COMMANDS = [pack]
