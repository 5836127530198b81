"""The steps that bring an export's documents into their shuffled order, and write its files."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from mixclimb.arrays import Integers
from mixclimb.corpus.duplicates import fingerprint
from mixclimb.corpus.rows import Row
from mixclimb.errors import BadInputError
from mixclimb.export import picks, schemas
from mixclimb.export.contents import Columns, ExportFile
from mixclimb.export.formats import format_of
from mixclimb.export.layout import row_group_starts, write_file
from mixclimb.export.picks import Rows
from mixclimb.export.pieces import ENTRY, HELD_OUT, Piece, merged, read_piece, write_pieces
from mixclimb.export.spool import TEXT, Spool, exported_row
from mixclimb.export.token_files import write_tokens
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.disk import check_disk
from mixclimb.run.runtime.spans import StoredTokens, check_room, reading_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.shuffle import DIRECTORY, PIECES, Collate, Directory, Dispersed, Listed, Pack, Packed, Spread
from mixclimb.store.delivery import put
from mixclimb.store.records import Copies
from mixclimb.store.traffic import in_parallel

# What a token takes in a file at most: four bytes as an id, and seldom more than eight as text with its columns.
_BYTES_PER_TOKEN = {"tokens": 4, "text": 8}
_READING_SHARE = 0.7


def spread(step: Spread, workspace: Workspace) -> Dispersed:
    candidates = workspace.array(step.candidates)
    times = picks.times_taken(candidates, step.cuts)
    documents, times = candidates[times > 0], times[times > 0]
    holds, entries = format_of(step.spreading.format).holds, np.zeros(len(documents), ENTRY)
    check_room(step.span, workspace, _BYTES_PER_TOKEN[str(holds)] * (times + 1) @ documents["tokens"])
    entries["tokens"] = documents["tokens"]
    entries["group"] = np.where(documents["group"] < len(step.names), step.first_group + documents["group"], HELD_OUT)
    if holds == "tokens":
        return _spread_tokens(step, workspace, documents, times, entries)
    with workspace.temporary().open("w+b") as file:
        return _spread_text(step, workspace, documents, times, entries, file)


def _spread_tokens(step: Spread, workspace: Workspace, documents: Rows, times: Integers, entries: Rows) -> Dispersed:
    stored, positions = StoredTokens(workspace, step.span, step.spreading.tokenizer), documents["position"].copy()
    end = stored.encoder.start if step.spreading.end_token is None else step.spreading.end_token
    ids = np.empty(documents["tokens"].sum(dtype=np.int64), np.min_scalar_type(stored.encoder.vocabulary - 1))
    turns, starts = np.empty(len(documents), np.int64), list[Integers]([np.zeros(1, np.int64)])
    done = filled = 0
    for batch in stored.of(documents, with_ids=True):
        assert batch.ids is not None
        ended = np.insert(batch.ids, np.cumsum(batch.lengths), end)
        ids[filled : filled + len(ended)] = ended
        starts.append(filled + np.cumsum(batch.lengths + 1))
        turns[np.searchsorted(positions, batch.positions)] = done + np.arange(len(batch.positions))
        done, filled = done + len(batch.positions), filled + len(ended)
        workspace.progress(_READING_SHARE * done / len(documents))
    if step.spreading.compares_texts:
        entries["fingerprint"] = list(
            map(fingerprint, GroupedCorpus(workspace, step.span.grouping).texts_at(positions))
        )
    table = pa.table({"ids": pa.LargeListArray.from_arrays(np.concatenate(starts), ids)})
    _write_pieces(step, workspace, documents, times, entries, lambda numbers: table.take(turns[numbers]))
    return Dispersed(columns=schemas.columns_of(table.schema, []), vocabulary=stored.encoder.vocabulary)


def _spread_text(
    step: Spread, workspace: Workspace, documents: Rows, times: Integers, entries: Rows, file: BinaryIO
) -> Dispersed:
    spool, grouping, labels = Spool(file, step.spreading.labels), step.span.grouping, step.spreading.labels
    corpus, positions = GroupedCorpus(workspace, grouping), documents["position"].copy()
    groups = documents["group"] % len(step.names)
    clusters = corpus.clusters_at(positions) if grouping.chosen else groups
    pairs = list(zip(clusters.tolist(), groups.tolist(), strict=True))
    label_sets = {pair: dict(zip(labels, (step.names[at] for at in pair), strict=False)) for pair in set(pairs)}
    named = map(label_sets.__getitem__, pairs)

    def noted(row: Row) -> Row:
        if step.spreading.compares_texts:
            fingerprints.append(fingerprint(row[TEXT]))
        return row

    fingerprints: list[bytes] = []
    for shard, of_shard in groupby(corpus.documents_at(positions, None), key=lambda each: each[0]):
        _, source, first = next(of_shard)
        column, name = reading_of(step.span, shard).text_column, step.shard_names[shard]
        rows = (
            exported_row(row, column, text, f"{name}:{number}", next(named))
            for number, text, _, row in chain([first], (document for _, _, document in of_shard))
        )
        spool.add(map(noted, rows), source.parquet.schema_arrow if source.is_parquet else None)
        workspace.progress(_READING_SHARE * len(spool) / len(documents))
    if fingerprints:
        entries["fingerprint"] = fingerprints
    spool.settle(for_json=step.spreading.format == "jsonl")
    rigid = set[str]()

    def rows_of(numbers: Integers) -> pa.Table:
        table = spool.table(numbers.tolist())
        rigid.update(schemas.rigid_columns(table))
        return table

    _write_pieces(step, workspace, documents, times, entries, rows_of)
    return Dispersed(columns=schemas.columns_of(spool.schema, spool.columns_as_text, rigid))


def _write_pieces(
    step: Spread,
    workspace: Workspace,
    documents: Rows,
    times: Integers,
    entries: Rows,
    rows_of: Callable[[Integers], pa.Table],
) -> None:
    """Writes a piece for each training file, one for the validation file, and any pieces of fingerprints."""
    files, seed = step.spreading.files, step.spreading.seed
    numbers, places = picks.shuffle(step.span.before + documents["position"], times, seed, step.corpus)
    firsts, counts = np.array([*step.targets, *[(files, 1)] * len(step.names)])[documents["group"][numbers]].T
    targets = firsts + picks.file_numbers(places, counts)
    order = np.lexsort((places, targets))

    def pieces() -> Iterator[Piece]:
        for done, own in enumerate(np.split(order, np.searchsorted(targets[order], range(1, files + 1)))):
            placed = entries[numbers[own]]
            placed["place"] = places[own]
            yield Piece(placed, rows_of(numbers[own]) if len(own) else None)
            workspace.progress(_READING_SHARE + (1 - _READING_SHARE) * done / (files + 1))
        if step.spreading.compares_texts:
            # All copies of a text go to one file's step, which can then count them.
            judges = picks.file_numbers(entries["fingerprint"].copy().view("<u8")[::2], files)
            by_judge = np.argsort(judges, kind="stable")
            for own in np.split(by_judge, np.searchsorted(judges[by_judge], range(1, files))):
                yield Piece(entries[own], None)

    write_pieces(workspace.output(PIECES), 2 * files + 1, pieces())


def collate(step: Collate, workspace: Workspace) -> Listed:
    columns = schemas.common_columns(step.columns)
    workspace.output(DIRECTORY).write_text(Directory(paths=step.paths, columns=columns).model_dump_json(), "utf-8")
    features = schemas.features_of(schemas.schema_of(columns)) if step.format == "jsonl" else None
    return Listed(columns_as_text=columns.as_text, features=features)


def pack(step: Pack, workspace: Workspace) -> Packed:
    largest = max(file.tokens for file in step.files.values())
    needed = _BYTES_PER_TOKEN[str(format_of(step.spreading.format).holds)] * largest
    check_disk(workspace, needed, "a part of the export", "one of its files")
    directory = Directory.model_validate_json(workspace.fetch(step.directory).read_bytes())
    copies, written, distinct, trained_on = Copies(), [], Counter[int](), []
    for done, (number, file) in enumerate(step.files.items()):

        def progress(share: float, done: int = done) -> None:
            workspace.progress((done + share) / len(step.files))

        pieces = [_without(piece, step.without) for piece in _pieces(workspace, directory, number)]
        if (pieces := [piece for piece in pieces if len(piece.entries)]) or step.ranks:
            copies |= _write(step, workspace, file, pieces, directory.columns, progress)
            tokens = sum(int(piece.entries["tokens"].sum(dtype=np.int64)) for piece in pieces)
            written.append(file.model_copy(update={"tokens": tokens}))
        if step.spreading.compares_texts and file.split == "train":
            found = _pieces(workspace, directory, step.spreading.files + 1 + number)
            texts = np.unique(np.concatenate([piece.entries for piece in found])[["group", "fingerprint"]])
            held_out, trained = texts[texts["group"] == HELD_OUT], texts[texts["group"] != HELD_OUT]
            distinct.update(trained["group"].tolist())
            trained_on += [each.hex() for each in np.intersect1d(held_out["fingerprint"], trained["fingerprint"])]
    return Packed(files=copies, written=written, distinct=distinct, trained_on=trained_on)


def _pieces(workspace: Workspace, directory: Directory, number: int) -> list[Piece]:
    store = workspace.store

    def read(path: str) -> Piece:
        try:
            with store.files.open(store.uri(path)) as file:
                piece = read_piece(file, number)
        except FileNotFoundError:
            piece = None
        if piece is None:
            step = store.uri("/".join(path.split("/")[:2]))
            raise BadInputError(f"{store.uri(path)} is missing or damaged; delete {step} to have it made again")
        return piece

    return in_parallel(read, directory.paths)


def _without(piece: Piece, fingerprints: list[str]) -> Piece:
    if not fingerprints or piece.rows is None:
        return piece
    kept = ~np.isin(piece.entries["fingerprint"], np.array(list(map(bytes.fromhex, fingerprints)), "S16"))
    return Piece(piece.entries[kept], piece.rows.filter(kept))


def _write(
    step: Pack,
    workspace: Workspace,
    file: ExportFile,
    pieces: list[Piece],
    columns: Columns,
    progress: Callable[[float], None],
) -> Copies:
    """Writes one file of the export, and any index beside it, into the export's folder."""
    entries = np.concatenate([np.zeros(0, ENTRY), *(piece.entries for piece in pieces)])
    order, schema = np.argsort(entries["place"], kind="stable"), schemas.schema_of(columns)
    lengths = entries["tokens"][order].astype(np.int64)
    starts = row_group_starts(file.split, lengths, step.ranks).tolist()
    pieces = [Piece(own, schemas.conformed(rows, schema, columns.as_text)) for own, rows in pieces]

    def row_groups() -> Iterator[pa.Table]:
        for done, table in enumerate(merged(pieces, starts, order), 1):
            yield table
            progress(done / (len(starts) - 1))

    paths = [workspace.output(file.name)]
    if format_of(step.spreading.format).holds == "text":
        write_file(paths[0], schema, row_groups())
    else:
        ids = (chunk.flatten().to_numpy() for table in row_groups() for chunk in table.column(0).chunks)
        paths.append(write_tokens(step.spreading.format, paths[0], step.vocabulary, lengths, ids))
    names = {path.relative_to(workspace.outputs).as_posix(): path for path in paths}
    return {name: put(workspace.store, f"{step.folder}/{name}", path) for name, path in names.items()}
