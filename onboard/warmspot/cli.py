"""The `warmspot` command. Subcommands come from entry points and load only when needed."""

import logging
import shlex
import sys
from importlib.metadata import EntryPoint, entry_points, version
from typing import Annotated

import typer

from warmspot.errors import UserError

SUMMARY = "Find people in a drone's thermal video, and report where they are."


def _print_version(asked: bool) -> None:
    if asked:
        print(f"warmspot {version('warmspot')}")
        raise typer.Exit


def _top(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Having a callback also keeps a lone command a subcommand."""


def _build(commands: list[EntryPoint]) -> typer.Typer:
    app = typer.Typer(
        help=SUMMARY,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_top,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in commands:
        loaded = command.load()
        if isinstance(loaded, typer.Typer):
            app.add_typer(loaded, name=command.name)
        else:
            # Otherwise the list of commands cuts each summary off.
            app.command(command.name, short_help=(loaded.__doc__ or "").partition("\n")[0])(loaded)
    return app


def _fail(message: str, status: int = 1) -> int:
    print(f"warmspot: {' '.join(message.split())}", file=sys.stderr)
    return status


def main() -> int:
    logging.basicConfig(format="%(message)s")
    for package in ("warmspot", "warmspot_models", "warmspot_ground", "warmspot_sim"):
        logging.getLogger(package).setLevel(logging.INFO)
    commands = list(entry_points(group="warmspot.commands"))
    called = [command for command in commands if [command.name] == sys.argv[1:2]]
    try:
        app = _build(called or commands)
        status = app(sys.argv[1:] or ["--help"], prog_name="warmspot", standalone_mode=False)
    except typer.TyperException as error:
        command = " ".join(["warmspot", *(command.name for command in called)])
        return _fail(f"{error.format_message().rstrip('.')} (see `{command} --help`)", error.exit_code)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except UserError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("out of memory: close other programs, or give a smaller input")
    except ModuleNotFoundError as error:
        extra = called[0].module.partition(".")[0].partition("_")[2] if called else ""
        if extra not in ("models", "ground"):
            raise
        # This Python, which need not be the one on the path. Its pip reads the extra from what is installed.
        cure = shlex.join([sys.executable, "-m", "pip", "install", f"warmspot[{extra}]"])
        return _fail(f"this needs the {extra} extra ({error.name} is missing): run {cure}")
    return status if isinstance(status, int) else 0
