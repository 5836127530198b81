"""`mixclimb init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.cli.inspect import SourcesOption


def init(
    corpus: Annotated[str, typer.Argument(help="A file, folder or glob, or s3://, obs:// or hf://datasets/.")],
    goal: Annotated[
        list[str] | None,
        typer.Option(metavar="URI", help="Text or questions that the model should be good at; repeat for more."),
    ] = None,
    goal_type: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="choice, generate, text or text:COLUMN; once for each --goal, in order."),
    ] = None,
    text_column: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOURCE=]COLUMN", help="The default is text, or the only column of prose."),
    ] = None,
    domain_column: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOURCE=]COLUMN", help="A column of labels that describes the clusters."),
    ] = None,
    sources: SourcesOption = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where the round is written.")] = Path("round.yaml"),
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="Sets the pool's skipDamaged.")] = False,
) -> None:
    """Writes a commented round for your corpus or your folder of sources, sized to run on this machine in minutes."""
    from mixclimb.cli.starter import write_starter
    from mixclimb.markup import one_line

    written, remarks = write_starter(
        corpus, goal or [], text_column or [], output, skip_damaged, goal_type or [], domain_column or [], sources
    )
    print(f"Wrote {', '.join(map(str, written))}.")
    for remark in remarks:
        print(one_line(remark))
    if not goal:
        print("With no --goal, the round aims at a sample of the corpus itself.")
    print(f"Next: mixclimb run {shlex.quote(str(output))}")
