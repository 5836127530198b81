"""The step that writes translated documents, in rows that are otherwise their sources'."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

from mixclimb.corpus.formats import PARQUET_FILE
from mixclimb.corpus.rows import Row, write_json_rows
from mixclimb.errors import blaming
from mixclimb.export.layout import write_file
from mixclimb.export.spool import Spool
from mixclimb.run.resolve.translation_folder import replace_part
from mixclimb.run.runtime.corpus import open_shard
from mixclimb.run.runtime.disk import check_disk
from mixclimb.run.runtime.share import ID, ShareDocument, room_to_read, translations
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.assemble import Assemble, Contents, Sink, part_name
from mixclimb.steps.base import NoResults
from mixclimb.store.delivery import Replacement
from mixclimb.translate.sieve import Scored
from mixclimb.translate.splits import kept_by
from mixclimb.translate.writing import NumberedRow, with_text, write_parquet_rows

_GROUP_ROWS, _FILE_GROUPS = 1024, 64


def assemble(step: Assemble, workspace: Workspace) -> NoResults:
    contents = step.contents
    in_parquet = {bool(PARQUET_FILE.search(each.shard.name)) for each in contents.part.share.shards}
    write = _file_by_file if in_parquet <= {contents.format == "parquet"} else _converted
    # A change of format spools a split's rows, whose text takes at least a byte for each character.
    spooled = max(_kept_characters(contents, workspace)) if write is _converted else 0
    check_disk(workspace, room_to_read(workspace, contents.part) + spooled, "writing the output", "one shard's text")

    def draft(files: Replacement) -> None:
        for sink in contents.sinks:
            for number, path in enumerate(write(contents, sink, workspace)):
                files.add(f"{sink.folder}/part-{part_name(contents.of)}-{number:05}{path.suffix}".lstrip("/"), path)

    with blaming("output.uri"):
        replace_part(step, workspace.store, draft)
    return NoResults()


def _kept_characters(contents: Contents, workspace: Workspace) -> Iterator[int]:
    entries, scores = _entries_and_scores(contents, workspace)
    for sink in contents.sinks:
        yield int(entries["target"][kept_by(entries, scores, sink.threshold, sink.last_lot)].sum(dtype="int64"))


def _entries_and_scores(contents: Contents, workspace: Workspace) -> Scored:
    return workspace.array(contents.part.entries), workspace.array(contents.scores) if contents.scores else None


def _kept_rows(
    contents: Contents, sink: Sink, workspace: Workspace
) -> Iterator[tuple[ShareDocument, Iterator[NumberedRow]]]:
    part, at, count = contents.part, contents.sinks.index(sink), len(contents.sinks)
    kept = kept_by(*_entries_and_scores(contents, workspace), sink.threshold, sink.last_lot)
    documents = translations(workspace, part, None, stretch=(at / count, (at + 1) / count))
    chosen = (each for each, is_kept in zip(documents, kept, strict=True) if is_kept)
    for _, of_file in groupby(chosen, key=lambda each: each[0].number):
        first = next(of_file)
        rows = (
            (found.document.number, with_text(_row(found), _text_column(contents, found), text))
            for found, text, _ in chain([first], of_file)
        )
        yield first[0], rows


def _text_column(contents: Contents, found: ShareDocument) -> str:
    return (contents.part.share.shards[found.number].shard.reading or contents.part.reading).text_column


def _row(found: ShareDocument) -> Row:
    """Returns a document's row. That of a text file gets an id, as nothing else in it names the file."""
    return {ID: found.id} | found.document.row if found.file.is_text else found.document.row


def _file_by_file(contents: Contents, sink: Sink, workspace: Workspace) -> Iterator[Path]:
    for first, rows in _kept_rows(contents, sink, workspace):
        path = workspace.temporary().with_suffix(f".{contents.format}")
        if first.file.is_parquet:
            # A second copy, since the reader of the rows closes its own as soon as it has seen the last.
            with open_shard(workspace, contents.part.share.shards[first.number].shard) as source:
                write_parquet_rows(source, rows, _text_column(contents, first), path)
        else:
            write_json_rows((row for _, row in rows), path)
        yield path


def _converted(contents: Contents, sink: Sink, workspace: Workspace) -> Iterator[Path]:
    with workspace.temporary().open("w+b") as file:
        spool = Spool(file)
        for first, rows in _kept_rows(contents, sink, workspace):
            spool.add((row for _, row in rows), first.file.parquet.schema_arrow if first.file.is_parquet else None)
        spool.settle(for_json=contents.format == "jsonl")
        groups = [range(len(spool))[at : at + _GROUP_ROWS] for at in range(0, len(spool), _GROUP_ROWS)]
        for start in range(0, len(groups), _FILE_GROUPS):
            path = workspace.temporary().with_suffix(f".{contents.format}")
            write_file(path, spool.schema, map(spool.table, groups[start : start + _FILE_GROUPS]))
            yield path
