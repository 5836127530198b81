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
) -> None:
    """Writes a commented round for your corpus, sized to run on this machine in minutes."""
    from mixclimb.run.starter import write_starter

    print(f"Wrote {', '.join(map(str, write_starter(corpus, goal or [], text_column, output)))}.")
    if not goal:
        print("With no --goal, the round aims at a sample of the corpus itself.")
    print(f"Next: mixclimb run {shlex.quote(str(output))}")
