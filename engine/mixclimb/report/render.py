"""A report as one HTML page that needs no other file, and as Markdown."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from mixclimb.markup import markdown_text, printable
from mixclimb.report.blocks import Bars, Block, Code, Folded, Quote, ReportSection, Shaded, Table, Text


def render_html(title: str, sections: Sequence[ReportSection]) -> str:
    return _template().render(title=title, sections=sections)


def render_markdown(title: str, sections: Sequence[ReportSection]) -> str:
    """Renders the report as Markdown, which leaves the charts out."""
    parts = [f"# {markdown_text(title)}"]
    for section in sections:
        parts += [f"## {section.title}", *_markdown(section.blocks)]
    return "\n\n".join(parts) + "\n"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("mixclimb.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda value: type(value).__name__
    return environment.get_template("report.html")


def _markdown(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Text():
                yield markdown_text(block.text)
            case Quote():
                yield from (f"> {markdown_text(text)}" for text in (block.text, block.beside) if text)
            case Code():
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
                yield f"{fence}\n{printable(block.text)}\n{fence}"
            case Folded():
                yield from (f"### {markdown_text(block.summary)}", *_markdown(block.blocks))
            case Table():
                yield "\n".join(f"| {' | '.join(cells)} |" for cells in _markdown_rows(block))


def _markdown_rows(table: Table) -> Iterator[list[str]]:
    shown = [at for at in range(len(table.headings)) if not any(isinstance(row[at], Bars) for row in table.rows)]
    yield [markdown_text(table.headings[at]) for at in shown]
    yield ["---" if at in table.words else "--:" for at in shown]
    for row in table.rows:
        cells = [row[at] for at in shown]
        yield [markdown_text(cell.text if isinstance(cell, Shaded) else str(cell)) for cell in cells]
