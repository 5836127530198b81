"""The folder of a translation. It holds documents and nothing else, so the receipts for them are in the store."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from mixclimb.api.hub import on_hub
from mixclimb.api.translation import ShardOf
from mixclimb.errors import BadInputError
from mixclimb.steps.assemble import Assemble, TranslationFolder, part_name
from mixclimb.store import delivery, paths
from mixclimb.store.delivery import Replacement
from mixclimb.store.files import Entry
from mixclimb.store.records import Copies, Copy, Stored
from mixclimb.store.store import Store
from mixclimb.store.traffic import in_parallel

_PART_FILE = re.compile(r"(?:min-[\d.e-]+/)?part-(\d{5}-of-(\d{5}))-\d{5}\.(?:parquet|jsonl)")


class PartReceipt(Stored):
    owners: list[str]
    corpus: str
    written: tuple[str, str] | None
    """The part's digest and its step's id. The oldest receipts have none while their files are being written."""
    sizes: dict[str, int]
    files: Copies | None = None
    """The files as written. The oldest receipts have none, and only their age tells if a file has changed since."""
    translations: Copies = {}
    """The files in the store from which the part can be written again, by path."""


@dataclass(frozen=True)
class _Part:
    """What one shard has written to the folder."""

    entries: dict[str, Entry]
    receipt: PartReceipt
    saved: float
    """The time at which the receipt was saved."""

    @property
    def recorded(self) -> Copies:
        return self.receipt.files or {}

    @property
    def is_whole(self) -> bool:
        if self.receipt.files is not None:
            return delivery.listing_matches(self.entries, self.receipt.files)
        sizes = {name: entry.size for name, entry in self.entries.items()}
        return sizes == self.receipt.sizes and all(entry.touched <= self.saved for entry in self.entries.values())

    def refuse_unrecorded(self) -> None:
        """Refuses a file whose name or size the receipt does not have."""
        for name, entry in self.entries.items():
            if self.receipt.written and entry.size != self.receipt.sizes.get(name):
                raise delivery.changed(entry.uri)


def inspect_translation_folder(
    place: Store, store: Store, owners: list[str], corpus: str, count: int, only: ShardOf | None
) -> TranslationFolder:
    """Says which parts the folder holds, and refuses one that the resource may not write to.

    A shard by itself may share the folder with the other shards of its corpus, wherever they ran.
    """
    present = _parts_in(place)
    own = {part_name(only)} if only else {part_name(ShardOf(index=index, count=count)) for index in range(count)}

    def look_at(name: str) -> tuple[tuple[str, str] | None, list[str], str | None]:
        """Returns what the folder holds of a part, its stale files, and a file of it that is an only copy."""
        entries = present.get(name, {})
        part = _load_part(place, store, name, entries)
        is_a_sibling = name not in own and _count_of(name) == count
        if entries and (part or not is_a_sibling):
            _refuse_other_owners(entries, part, owners)
        # A share of the corpus as it once was overlaps with the shares of today.
        if part is None or (is_a_sibling and part.receipt.corpus == corpus):
            return None, [], None
        part.refuse_unrecorded()
        delivery.refuse_changed(entries, part.recorded)
        is_lost = entries and not _can_be_written_again(part, store, _has_its_size)
        only_copy = place.uri(next(iter(entries))) if is_lost else None
        if name not in own:
            return None, list(entries), only_copy
        is_held = part.is_whole and not delivery.has_drafts(place, _writer_of(name))
        return part.receipt.written if is_held else None, [], only_copy

    # A part that keeps nothing has a receipt and no file.
    names = sorted(own | present.keys())
    written, files, only_copies = zip(*in_parallel(look_at, names), strict=True)
    holds = {name: each for name, each in zip(names, written, strict=True) if each}
    stale, only_copy = [file for each in files for file in each], next(filter(None, reversed(only_copies)), None)
    return TranslationFolder(
        uri=place.root, owners=owners, corpus=corpus, holds=holds, stale=stale, only_copy=only_copy
    )


def refuse_unfinished(uris: list[str], store: Store) -> None:
    """Refuses a round's translation as a corpus while it lacks a part. A shard by itself may be meant as a sample."""
    present = defaultdict[tuple[str, int], set[str]](set)
    for uri in uris:
        if (found := _PART_FILE.search(uri)) and not on_hub(uri):
            present[uri[: found.start()], int(found[2])].add(found[1])
    for (folder, count), parts in present.items():
        place = Store(folder)
        receipt = store.load(_receipt_path(place, min(parts)), PartReceipt)
        if receipt is None or not receipt.owners[0].startswith("MixtureRound "):
            continue
        for name in (part_name(ShardOf(index=index, count=count)) for index in range(count)):
            # A part that kept nothing has only a receipt.
            if name not in parts and store.load(_receipt_path(place, name), PartReceipt) is None:
                raise BadInputError(f"{folder} lacks part {name}; let {receipt.owners[0]} finish, or name one file")


def replace_part(step: Assemble, store: Store, write: Callable[[Replacement], None]) -> None:
    """Has `write` draft a part's files, and puts them in place of the part's earlier ones and of the stale ones."""
    place, name = Store(step.outlet.uri, role="the output"), part_name(step.contents.of)
    parts = _parts_to_replace(step, place, store)
    present: Copies = {}
    for part in parts.values():
        part.refuse_unrecorded()
        present |= delivery.present_copies(part.entries, part.recorded)
    translations = {}
    for file in (step.contents.part.entries, step.contents.part.texts):
        if entry := store.files.stat(store.uri(file.path)):
            translations[file.path] = Copy(sha256=file.sha256, size=entry.size)

    def save_receipt(files: Copies) -> None:
        receipt = PartReceipt(
            owners=step.outlet.owners,
            corpus=step.outlet.corpus,
            written=(step.digest, step.id),
            sizes={file: copy.size for file, copy in files.items()},
            files=files,
            translations=translations,
        )
        store.save(_receipt_path(place, name), receipt)

    with delivery.replacing(place, _writer_of(name), present) as replacement:
        write(replacement)
        lost = set(replacement.lost)
        for part in parts.values():
            _refuse_to_lose([file for file in part.entries if file in lost], part, step, store)
        placed = replacement.swap(save_receipt)
    save_receipt(placed)


def _parts_to_replace(step: Assemble, place: Store, store: Store) -> dict[str, _Part]:
    output, of = step.outlet, step.contents.of
    parts = {}
    stale = set(output.stale)
    for name, entries in _parts_in(place).items():
        if name != part_name(of) and stale.isdisjoint(entries):
            continue
        part = _refuse_other_owners(entries, _load_part(place, store, name, entries), output.owners)
        # Another shard may have written its part anew since the folder was listed.
        if name == part_name(of) or _count_of(name) != of.count or part.receipt.corpus != output.corpus:
            parts[name] = part
    return parts


def _refuse_other_owners(entries: dict[str, Entry], part: _Part | None, owners: list[str]) -> _Part:
    if part is None or not set(part.receipt.owners) & set(owners):
        writer = f"was written for {part.receipt.owners[0]}" if part else "was not written from this store"
        raise BadInputError(f"{next(iter(entries.values())).uri} {writer}; choose an empty folder")
    return part


def _refuse_to_lose(lost: list[str], part: _Part, step: Assemble, store: Store) -> None:
    # Without digests, the part that was just written again shows what the same settings gave.
    is_same = part.receipt.written is not None and part.receipt.written[0] == step.digest
    for entry in (part.entries[name] for name in lost):
        if part.receipt.files is None and (entry.modified > part.saved or (is_same and entry.touched > part.saved)):
            raise delivery.changed(entry.uri)
    if lost and not _can_be_written_again(part, store, delivery.is_intact):
        raise BadInputError(
            f"{part.entries[lost[0]].uri} is of an earlier translation that the store {store.root} does not hold "
            "whole, so it could not be brought back; move that output away or delete it, or choose another folder"
        )


def _can_be_written_again(part: _Part, store: Store, is_whole: Callable[[Entry | None, Copy], bool]) -> bool:
    receipt = part.receipt
    if receipt.files is None:
        # `gc` takes the step that wrote a part no later than its translations.
        return receipt.written is None or store.manifest(receipt.written[1]) is not None
    return all(is_whole(store.files.stat(store.uri(path)), copy) for path, copy in receipt.translations.items())


def _has_its_size(entry: Entry | None, copy: Copy) -> bool:
    return entry is not None and entry.size == copy.size


def _load_part(place: Store, store: Store, name: str, entries: dict[str, Entry]) -> _Part | None:
    path = _receipt_path(place, name)
    saved, receipt = store.files.stat(store.uri(path)), store.load(path, PartReceipt)
    return _Part(entries, receipt, saved.modified) if saved and receipt else None


def _parts_in(place: Store) -> dict[str, dict[str, Entry]]:
    if place.files.stat(place.root):
        raise BadInputError(f"{place.root} is a file, and the output needs a folder")
    parts: dict[str, dict[str, Entry]] = {}
    for name, entry in delivery.entries_in(place, place.root).items():
        if (found := _PART_FILE.fullmatch(name)) is None:
            raise BadInputError(
                f"{place.root} holds files that mixclimb did not write, such as {name}; "
                "move them away, or choose an empty folder"
            )
        parts.setdefault(found[1], {})[name] = entry
    return parts


def _count_of(part: str) -> int:
    return int(part.rpartition("-")[2])


def _writer_of(part: str) -> str:
    """Names a part's drafts by its index alone, so that a run with another number of shards clears them too."""
    return part.partition("-")[0]


def _receipt_path(place: Store, part: str) -> str:
    return paths.RECEIPT.format(folder=hashlib.sha256(place.root.encode()).hexdigest()[:32], part=part)
