"""The command that packs an assignment for Colab or Gradescope."""

from __future__ import annotations

from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say


@click.command()
@assignment_argument
@click.option(
    "--for",
    "platform",
    type=click.Choice(["colab"], case_sensitive=False),
    required=True,
    help="colab: each notebook as one file, for students.",
)
@click.option(
    "--to", type=click.Path(path_type=Path), required=True, help="The file to write, or for colab a folder."
)
@click.option("--skip-audit", is_flag=True, help="Do not run the solution or look for leaks first.")
@course_option
def pack(assignment: str, platform: str, to: Path, skip_audit: bool, folder: Path | None) -> None:
    """Pack an assignment for Colab or Gradescope."""
    course = open_course(folder, assignment)
    from fairmark.pack.colab import pack_for_colab

    for path in pack_for_colab(course, assignment, to, audit=not skip_audit, say=say):
        say(f"Wrote {path} ({path.stat().st_size / 1024:,.0f} KiB), which needs no file beside it.")
    if not skip_audit:
        say("The solution passes, and no secret was found in what was packed.")


COMMANDS = [pack]
