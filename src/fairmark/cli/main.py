"""The `fairmark` command."""

from __future__ import annotations

import errno
import pkgutil
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from fairmark import __version__
from fairmark.basics.errors import FairmarkError
from fairmark.basics.log import logging_to_terminal, save_traceback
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
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            raise click.ClickException(
                f"fairmark failed unexpectedly ({type(error).__name__}). Finished work is kept. "
                f"{save_traceback(traceback.format_exc())}"
            ) from error


@click.group(cls=_Commands)
@click.version_option(__version__)
@click.option("--verbose", is_flag=True, help="Show each step, and each failure that was survived.")
@course_option
def main(verbose: bool, folder: Path | None) -> None:
    """Release, grade and return notebook assignments."""
    click.get_current_context().with_resource(logging_to_terminal(verbose))


# A module of this package adds its commands by listing them in COMMANDS.
for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    for command in getattr(import_module(f"fairmark.cli.{module.name}"), "COMMANDS", []):
        main.add_command(command)
