"""The command for marking by hand: `mark`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

_SHEET = click.Path(path_type=Path)


@click.command()
@assignment_argument
@click.option("--host", metavar="HOST", help="The address to listen on, if not 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The port. 0 takes any free one.")
@click.option("--url", default="", metavar="ADDRESS", help="The address at which a proxy shows the pages.")
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
@click.option(
    "--marker", "guests", multiple=True, metavar="NAME", help="Print an address for this marker too."
)
@click.option(
    "--as", "name", default="", metavar="NAME", help="Record your marks under this name, not your login."
)
@click.option(
    "--to", "target", type=_SHEET, metavar="SHEET", help="Write the marks to a .csv or .xlsx sheet."
)
@click.option("--answers", is_flag=True, help="With --to, add each question's points and each answer's text.")
@click.option("--from", "source", type=_SHEET, metavar="SHEET", help="Read marks from a sheet.")
@course_option
def mark(
    assignment: str,
    host: str | None,
    port: int | None,
    url: str,
    no_browser: bool,
    guests: tuple[str, ...],
    name: str,
    target: Path | None,
    answers: bool,
    source: Path | None,
    folder: Path | None,
) -> None:
    """Mark written answers, and settle what needs a person, in a browser or with a sheet.

    A sheet has the columns student, cell, score and comment.
    """
    if target and source:
        raise click.UsageError("Give --to or --from, not both.")
    if (target or source) and (host or port is not None or url or guests):
        raise click.UsageError(
            "--host, --port, --url and --marker are for the pages, and do not go with a sheet."
        )
    if url and not port:
        raise click.UsageError("--url needs the --port to which the proxy leads.")
    if answers and not target:
        raise click.UsageError("--answers goes with --to.")
    course = open_course(folder, assignment)
    from fairmark.marking.assignment import OpenAssignment

    with OpenAssignment(course, assignment) as opened:
        if target:
            from fairmark.marking.sheet_out import write_marks_sheet

            say(write_marks_sheet(opened, target, answers=answers))
        elif source:
            from fairmark.marking.sheet_in import read_marks_sheet

            say("\n".join(read_marks_sheet(opened, source, name)))
        else:
            from fairmark.web.marking.server import open_site, serve

            host = host or "127.0.0.1"
            with suppress(KeyboardInterrupt):
                serve(open_site(opened, host, name, url), host, port, guests, say, browser=not no_browser)
            say("Stopped. Every mark that was shown as saved is in the gradebook.")


COMMANDS: list[click.Command] = [mark]
