"""The `mixclimb` command. Each command imports what it needs when it runs, so that --help is quick."""

import sys

import typer

from mixclimb.cli.demo import demo
from mixclimb.cli.doctor import doctor
from mixclimb.cli.gc import gc
from mixclimb.cli.init import init
from mixclimb.cli.inspect import inspect
from mixclimb.cli.plan import plan
from mixclimb.cli.predict import predict
from mixclimb.cli.report import report
from mixclimb.cli.run import run
from mixclimb.cli.schema import schema
from mixclimb.cli.step import step
from mixclimb.cli.suggest import suggest
from mixclimb.cli.validate import validate
from mixclimb.errors import BAD_INPUT_EXIT_CODE, BadInputError, RunError
from mixclimb.extras import install_advice
from mixclimb.markup import printable

app = typer.Typer(
    help="Finds the best data mixture for pretraining a language model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, init, plan, run, report, predict, validate, inspect, suggest, gc, doctor, schema):
    app.command()(command)
app.command(hidden=True)(step)


def main() -> None:
    try:
        app()
    except (BadInputError, RunError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT_CODE if isinstance(error, BadInputError) else 1)
    except ModuleNotFoundError as error:
        if (advice := install_advice(error.name)) is None:
            raise
        sys.exit(f"error: {advice}")
