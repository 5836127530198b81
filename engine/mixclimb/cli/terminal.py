"""A report's blocks, on a terminal."""

from collections.abc import Iterable

from rich import table
from rich.console import Console

from mixclimb.markup import one_line
from mixclimb.report.blocks import Block, Table, Text


def print_blocks(blocks: Iterable[Block]) -> None:
    """Prints the text and the tables among the blocks, and skips the rest."""
    console = Console(markup=False, emoji=False, highlight=False)
    for block in blocks:
        if isinstance(block, Text):
            # Left to the terminal to wrap, so that a path stays whole.
            console.print(one_line(block.text), soft_wrap=True)
        elif isinstance(block, Table):
            shown = table.Table(box=None, pad_edge=False)
            for at, heading in enumerate(block.headings):
                shown.add_column(one_line(heading), justify="left" if at in block.words else "right", overflow="fold")
            for row in block.rows:
                shown.add_row(*(one_line(str(cell)) for cell in row))
            console.print("", shown, "")
