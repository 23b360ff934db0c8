"""The command line: one module a command."""

import signal
import sys
from importlib import import_module

import click

import shabaka as package
from shabaka.corpus.parallel import tune_process

_COMMANDS = "parse segment lattice train convert eval audit compare ablate info export".split()  # noqa: SIM905


class _Commands(click.Group):
    """Imports only the command that is run, and turns bad input into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"shabaka.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly.
        except (package.InputError, package.ModelError) as error:
            message = str(error)
        except OSError as error:
            cause = error.strerror or str(error)
            message = f"{error.filename}: {cause}" if error.filename else cause
        click.echo(f"shabaka: {message}", err=True)
        sys.exit(2)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="shabaka")
def shabaka() -> None:
    """Segment and parse raw Arabic, jointly."""


def main() -> None:
    tune_process()
    # A plain kill unwinds, so that no temporary file stays. Under nohup a hang-up stays ignored.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    shabaka(prog_name="shabaka")
