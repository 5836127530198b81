"""`mixclimb report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.cli.options import DEFAULT_STORE, JsonOption, NamespaceOption, StoreOption, store_of
from mixclimb.errors import BadInputError


def report(
    name: Annotated[str, typer.Argument(help="A round's name. It may still be running.")],
    other: Annotated[str | None, typer.Argument(help="A second round, to compare it with.")] = None,
    store: StoreOption = DEFAULT_STORE,
    namespace: NamespaceOption = None,
    other_store: Annotated[str | None, typer.Option(metavar="URI", help="If the second round is in another.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The default is NAME-report.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Fetches a round's report from the store as HTML, Markdown and JSON, or compares two rounds."""
    from mixclimb.cli.terminal import print_blocks
    from mixclimb.driver.report import load_report, report_files
    from mixclimb.report.comparison import comparison
    from mixclimb.report.sections import sections_of
    from mixclimb.store.store import Store

    opened = store_of(store, namespace)
    reports = [load_report(opened, name)]
    if other:
        reports.append(load_report(Store(other_store) if other_store else opened, other))
    sections = comparison(*reports) if other else sections_of(reports[0])
    data = [each.model_dump(mode="json") for each in reports]
    content = json.dumps({"format": data[0]["format"], "rounds": data} if other else data[0], indent=1)
    if as_json:
        print(content)
    if as_json and output is None:
        return
    title = f"{name} and {other}" if other else name
    folder = output or Path(f"{title.replace(' ', '-')}-report")
    page = _write(folder, report_files(title, sections, content))
    if not as_json:
        print_blocks(block for section in (sections if other else sections[:1]) for block in section.blocks)
        print(f"Report: {page}")


def _write(folder: Path, files: dict[str, str]) -> Path:
    """Writes a report's files, and returns the path of its HTML page. It replaces only an earlier report."""
    from mixclimb.store import paths

    page = folder / paths.REPORT_PAGE
    is_ours = page.is_file() and " · mixclimb</title>".encode() in page.read_bytes()
    if folder.is_file() or (not is_ours and any((folder / name).exists() for name in files)):
        raise BadInputError(f"--output: {folder} has a file of its own that the report would replace; choose another")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    return page
