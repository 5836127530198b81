"""`mixclimb init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    corpus: Annotated[str, typer.Argument(help="JSON Lines or parquet: a file, folder or glob, or s3:// or obs://.")],
    goal: Annotated[
        list[str] | None,
        typer.Option(metavar="URI", help="Text or questions that the model should be good at; repeat for more."),
    ] = None,
    text_column: Annotated[str | None, typer.Option(help="The default is text, or else the longest column.")] = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where the round is written.")] = Path("round.yaml"),
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="Sets the pool's skipDamaged.")] = False,
) -> None:
    """Writes a commented round for your corpus, sized to run on this machine in minutes."""
    from mixclimb.markup import one_line
    from mixclimb.run.starter import write_starter

    written, tasks = write_starter(corpus, goal or [], text_column, output, skip_damaged)
    print(f"Wrote {', '.join(map(str, written))}.")
    for task in tasks:
        column = f", on the column {one_line(task.column)}" if task.column else ""
        print(f"The task {task.name} is of type {task.type}{column}.")
    if not goal:
        print("With no --goal, the round aims at a sample of the corpus itself.")
    print(f"Next: mixclimb run {shlex.quote(str(output))}")
