"""The folder of a translation. It holds documents and nothing else, so the receipts for them are in the store."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from mixclimb.api.translation import ShardOf
from mixclimb.errors import BadInputError
from mixclimb.steps.assemble import Outlet, part_name
from mixclimb.store.records import Stored
from mixclimb.store.store import Store

_PART_FILE = re.compile(r"(?:min-[\d.e-]+/)?part-(\d{5}-of-(\d{5}))-\d{5}\.(?:parquet|jsonl)")


class PartReceipt(Stored):
    owners: list[str]
    corpus: str
    written: tuple[str, str] | None
    """Its digest and its step. None while its files are being written."""
    sizes: dict[str, int]


def inspect_outlet(
    place: Store, store: Store, owners: list[str], corpus: str, count: int, only: ShardOf | None
) -> Outlet:
    """A shard by itself may share the folder with the other shards of its corpus, wherever they ran."""
    present, holds, stale = _parts_in(place), dict[str, tuple[str, str]](), list[str]()
    for part, sizes in present.items():
        receipt = store.load(_receipt_path(place, part), PartReceipt)
        is_a_sibling = only is not None and part != part_name(only) and int(part[-5:]) == count
        if is_a_sibling and receipt is None:
            continue
        if receipt is None or not set(receipt.owners) & set(owners):
            writer = f"was written for {receipt.owners[0]}" if receipt else "was not written from this store"
            raise BadInputError(f"{place.uri(next(iter(sizes)))} {writer}; choose an empty folder")
        # A share of the corpus as it once was overlaps with the shares of today.
        if int(part[-5:]) != count or (is_a_sibling and receipt.corpus != corpus):
            stale += sizes
        elif receipt.written and receipt.sizes == sizes:
            holds[part] = receipt.written
    # A part that keeps nothing has a receipt and no file.
    for part in (part_name(only or ShardOf(index=index, count=count)) for index in range(1 if only else count)):
        receipt = None if part in present else store.load(_receipt_path(place, part), PartReceipt)
        holds |= {part: receipt.written} if receipt and receipt.written and not receipt.sizes else {}
    return Outlet(uri=place.root, owners=owners, corpus=corpus, holds=holds, stale=stale)


class PartFiles:
    def __init__(self, place: Store, part: str) -> None:
        self._place, self._part, self.sizes = place, part, dict[str, int]()

    def add(self, folder: str, number: int, path: Path) -> None:
        name = f"{folder}/part-{self._part}-{number:05}{path.suffix}".lstrip("/")
        self.sizes[name] = path.stat().st_size
        self._place.files.upload(path, self._place.uri(name))
        path.unlink(missing_ok=True)


@contextmanager
def replacing_part(outlet: Outlet, store: Store, of: ShardOf, written: tuple[str, str]) -> Iterator[PartFiles]:
    place, part = Store(outlet.uri), part_name(of)
    earlier, receipt = _parts_in(place).get(part, {}), store.load(path := _receipt_path(place, part), PartReceipt)
    if earlier and (receipt is None or not set(receipt.owners) & set(outlet.owners)):
        raise BadInputError(f"{place.uri(next(iter(earlier)))} was written by something else; choose an empty folder")
    store.save(path, PartReceipt(owners=outlet.owners, corpus=outlet.corpus, written=None, sizes={}))
    # First, so that no reader ever finds a document twice.
    place.files.delete([place.uri(name) for name in (*earlier, *_still_stale(outlet, store, of))], place.root)
    place.files.make_folder(place.root)
    yield (files := PartFiles(place, part))
    store.save(path, PartReceipt(owners=outlet.owners, corpus=outlet.corpus, written=written, sizes=files.sizes))


def _still_stale(outlet: Outlet, store: Store, of: ShardOf) -> Iterator[str]:
    """Another shard may have written its part anew since the folder was looked at."""
    for part, names in groupby(outlet.stale, key=lambda name: name.rpartition("part-")[2][: len(part_name(of))]):
        receipt = store.load(_receipt_path(Store(outlet.uri), part), PartReceipt)
        yield from names if int(part[-5:]) != of.count or receipt is None or receipt.corpus != outlet.corpus else ()


def _parts_in(place: Store) -> dict[str, dict[str, int]]:
    if place.files.stat(place.root):
        raise BadInputError(f"{place.root} is a file, and the output needs a folder")
    parts: dict[str, dict[str, int]] = {}
    for entry in place.files.list(place.root):
        if (found := _PART_FILE.fullmatch(name := entry.uri.removeprefix(f"{place.root}/"))) is None:
            raise BadInputError(
                f"{place.root} holds files that mixclimb did not write, such as {name}; choose an empty folder"
            )
        parts.setdefault(found[1], {})[name] = entry.size
    return parts


def _receipt_path(place: Store, part: str) -> str:
    return f"receipts/{hashlib.sha256(place.root.encode()).hexdigest()[:32]}/{part}.json"
