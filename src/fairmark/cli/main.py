"""The `fairmark` command."""

from __future__ import annotations

import errno
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from fairmark.basics.errors import FairmarkError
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


# A module of this package adds its commands by listing them in COMMANDS.
for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    for command in getattr(import_module(f"fairmark.cli.{module.name}"), "COMMANDS", []):
        main.add_command(command)
