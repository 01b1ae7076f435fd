"""The `fairmark` command."""

from __future__ import annotations

import errno
from pathlib import Path
from typing import Any

import click

from fairmark.basics.errors import FairmarkError
from fairmark.cli import authoring, grading, lms, pages
from fairmark.cli.common import course_option


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FairmarkError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            advice = "Free some space" if full else "Put that right"
            raise click.ClickException(f"{error}. {advice} and run again; finished work is kept.") from error
        except KeyboardInterrupt:
            click.echo("Stopped. Finished work is kept; run the command again to carry on.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands)
@click.version_option(package_name="fairmark")
@course_option
def main(folder: Path | None) -> None:
    """Release, grade and return notebook assignments."""


for command in (*authoring.COMMANDS, *grading.COMMANDS, *lms.COMMANDS, *pages.COMMANDS):
    main.add_command(command)
