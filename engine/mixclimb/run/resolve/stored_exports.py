"""The exports in the store. No step reads a finished one again, so only a listing notices damage to it."""

import json
from collections import defaultdict
from contextlib import suppress

from mixclimb.errors import BadInputError
from mixclimb.export.contents import WEIGHTS_FILE
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.deliver import Deliver, FirstDescription, StoredExport, files_of_export
from mixclimb.store import delivery, paths
from mixclimb.store.files import Entry
from mixclimb.store.records import Copies, Manifest, Stored
from mixclimb.store.store import Store


class _CardReceipt(Stored):
    """The descriptions that were last written to an export's folder in the store."""

    card: str | None
    files: Copies


def list_exports(store: Store) -> dict[str, StoredExport]:
    """Compares the listing of each finished export with its manifest. They are returned by `<step>/<attempt>`."""
    published = defaultdict[str, list[Entry]](list)
    for entry in store.files.list(store.uri(paths.STEPS), prefix="export-"):
        if paths.is_manifest(entry.uri.removeprefix(store.root)):
            published[entry.uri.rpartition("/manifests/")[0]].append(entry)
    manifests = list[Manifest]()
    for entries in published.values():
        with suppress(FileNotFoundError):  # A gc has just deleted another round's export.
            manifests += filter(None, [store.first_manifest(entries)])
    return {f"{manifest.step}/{manifest.attempt}": _as_listed(store, manifest) for manifest in manifests}


def stored_copies(store: Store, step: str) -> tuple[dict[str, Entry], Copies]:
    """Returns the files that the store has of an export, and those that it should have."""
    if (manifest := store.manifest(step)) is None:
        return {}, {}
    folder, copies = files_of_export(manifest)
    return delivery.entries_in(store, store.uri(folder)), copies


def describe_in_the_store(step: Deliver, texts: dict[str, str], card: str | None, workspace: Workspace) -> None:
    """Writes an export's descriptions beside its files in the store."""
    store, written = workspace.store, Copies()
    if missing := _damaged(delivery.entries_in(store, store.uri(step.folder)), step.files):
        raise BadInputError(f"{store.uri(step.folder)}/{missing[0]} is missing or damaged; start again to have it made")
    for name, text in texts.items():
        (path := workspace.temporary()).write_bytes(text.encode())
        written[name] = delivery.put(store, f"{step.folder}/{name}", path)
    store.save(_receipt_of(step.folder), _CardReceipt(card=card, files=written))


def _as_listed(store: Store, manifest: Manifest) -> StoredExport:
    folder, copies = files_of_export(manifest)
    entries = delivery.entries_in(store, store.uri(folder))
    damaged, receipt = _damaged(entries, copies), store.load(_receipt_of(folder), _CardReceipt)
    described = receipt and not _damaged(entries, receipt.files) and not _doubtful(entries, receipt.files)
    sound = {name: copies[name] for name in sorted(copies.keys() - damaged)}
    return StoredExport(
        damaged=damaged,
        doubtful=_doubtful(entries, sound),
        card=receipt.card if receipt and described else None,
        first=_first_description(store, folder) if not manifest.results and WEIGHTS_FILE in sound else None,
    )


def _first_description(store: Store, folder: str) -> FirstDescription | None:
    """Reads the weights file of an export of 0.1.0. If that is damaged, the export is made again."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        about = json.loads(store.files.read(store.uri(f"{folder}/{WEIGHTS_FILE}")))
        return FirstDescription(keywords=about["keywords"], taken=about["taken"])
    return None


def _damaged(entries: dict[str, Entry], copies: Copies) -> list[str]:
    return [name for name, copy in copies.items() if name not in entries or entries[name].size != copy.size]


def _doubtful(entries: dict[str, Entry], copies: Copies) -> dict[str, str]:
    return {name: entries[name].etag for name, copy in copies.items() if entries[name].etag != copy.etag}


def _receipt_of(folder: str) -> str:
    return paths.RECEIPT.format(folder=folder.split("/")[1], part="card")
