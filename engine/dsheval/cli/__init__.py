"""The `dsheval` command. Each subcommand is imported only when it runs, so that starting stays quick."""

import os
import sys
from gc import freeze, set_threshold  # The name `gc` is one of this package's commands.
from importlib import import_module

import click

from dsheval import __version__
from dsheval.errors import DshevalError, Exit
from dsheval.text import printable

COMMANDS = {
    "init": "Write a starter dsheval.yaml.",
    "validate": "Check a spec file.",
    "plan": "Show what would run, and what it would be allowed.",
    "lock": "Write dsheval.lock beside the spec.",
    "apply": "Do what is missing, then print the result.",
    "status": "Show a Run's progress.",
    "results": "List a Run's trials.",
    "show": "Tell one trial's whole story.",
    "prompt": "Print a task's messages, to try it by hand.",
    "score": "Score answers that were collected by hand.",
    "report": "Write a report as HTML, Markdown, CSV, JSON or JUnit.",
    "export": "Build the public site.",
    "audit": "Recheck and explain every locked source.",
    "verify": "Check a plugin release.",
    "watch": "Probe models on a timer, and show their board.",
    "schema": "Print the specs' JSON Schema, for editors.",
    "doctor": "Say what this machine lacks.",
    "gc": "Free cache space.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"dsheval.cli.{cmd_name}").command
        own = {flag for parameter in command.params for flag in parameter.opts}
        # A script may give the shared options to every command. One that has no use for them passes over them.
        for flag in {"--records", "--jobs", "--sandbox", "--json"} - own:
            command.params.append(click.Option([flag], is_flag=flag == "--json", hidden=True, expose_value=False))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dsheval")
def group() -> None:
    """Measure whether a DeepSeek Harness plugin helps, what it costs and whether it is safe to run."""


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every installed package.
    set_threshold(50_000, 20, 100)  # A plan is many small objects and no garbage.
    try:
        sys.exit(group.main(prog_name="dsheval", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(Exit.BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted; finished steps are kept", Exit.INTERRUPTED)
    except DshevalError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(str(error), Exit.UNDONE)
    except Exception as error:
        _fail(_describe_bug(error), Exit.UNDONE)
    finally:
        freeze()  # Spares the interpreter's last collection, which is long after a large Run.


def _fail(message: str, code: Exit) -> None:
    click.echo(f"error: {printable(message)}", err=True)
    sys.exit(code)


def _describe_bug(error: Exception) -> str:
    import tempfile
    import traceback

    from dsheval_sandbox import SandboxError

    if isinstance(error, SandboxError):
        return str(error)
    descriptor, path = tempfile.mkstemp(prefix="dsheval-", suffix=".log")
    with os.fdopen(descriptor, "w", errors="backslashreplace") as log:
        traceback.print_exception(error, file=log)
    return f"a bug in dsheval: {error!r}; the traceback is in {path}"
