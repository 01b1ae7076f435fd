"""The commands for taking work from students directly: `serve`, `links` and `publish`."""

from __future__ import annotations

import signal
from contextlib import suppress
from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_folder, course_option, open_course, say

_SHEET = click.Path(path_type=Path)
_url_option = click.option(
    "--url", default="", metavar="ADDRESS", help="The address at which a proxy shows the server."
)


@click.command()
@click.option("--host", metavar="HOST", help="The address to listen on, if not 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="If not 8750. 0 takes any free one.")
@_url_option
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Check N at once. Default: one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the checks and the grading on this Dask cluster.")
@course_option
def serve(
    host: str | None, port: int | None, url: str, jobs: int | None, scheduler: str | None, folder: Path | None
) -> None:
    """Let students download, hand in and see their results, and staff mark, in a browser."""
    if jobs and scheduler:
        raise click.UsageError("Give --jobs or --scheduler, not both.")
    course = open_course(folder, None)
    from fairmark.web.course import server

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a service is stopped
    with suppress(KeyboardInterrupt):
        server.serve(course_folder(folder), course, server.Options(host, port, url, jobs, scheduler), say)
    say("Stopped. Every attempt that has a receipt is kept.")


@click.command()
@click.option("--to", "target", type=_SHEET, required=True, metavar="SHEET", help="A .csv or .xlsx to write.")
@click.option("--roster", type=_SHEET, metavar="SHEET", help="Add this sheet's students to the course first.")
@_url_option
@click.option("--renew", multiple=True, metavar="ID", help="Give this student a new link, and end the old.")
@course_option
def links(target: Path, roster: Path | None, url: str, renew: tuple[str, ...], folder: Path | None) -> None:
    """Write each student's personal link to `fairmark serve`."""
    course = open_course(folder, None)
    from fairmark.serving.links import write_links
    from fairmark.web.access import public_address

    write_links(course, target, roster, url and public_address(url), renew, say)


@click.command()
@assignment_argument
@click.option("--marks", is_flag=True, help="Show marks and feedback, and take no more work.")
@click.option("--withdraw", is_flag=True, help="Hide the assignment. With --marks, hide only its marks.")
@click.option("--teams", type=_SHEET, metavar="SHEET", help="The teams, whose members share their attempts.")
@course_option
def publish(assignment: str, marks: bool, withdraw: bool, teams: Path | None, folder: Path | None) -> None:
    """Show an assignment, or its marks, to the students of `fairmark serve`."""
    course = open_course(folder, assignment)
    from fairmark.serving import publishing

    if teams:
        publishing.set_teams(course, assignment, teams, say)
    if withdraw:
        publishing.withdraw(course, assignment, say, only_marks=marks)
    elif marks:
        publishing.publish_marks(course, assignment, say)
    else:
        publishing.publish(course, assignment, say)


COMMANDS: list[click.Command] = [serve, links, publish]
