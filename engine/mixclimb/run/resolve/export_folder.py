"""The user's folder for an export. mixclimb replaces only what it wrote there itself, and still has in the store."""

import shutil
from pathlib import Path

from mixclimb.corpus.listing import absolute
from mixclimb.errors import BadInputError
from mixclimb.export.card import CARD_FILE, WEIGHTS_FILE
from mixclimb.run.resolve.allowed_paths import refuse_overlap
from mixclimb.run.resolve.stored_exports import stored_copies
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.export import Deliver, ExportFolder
from mixclimb.store import delivery, paths
from mixclimb.store.delivery import Copies
from mixclimb.store.files import Entry
from mixclimb.store.records import Stored
from mixclimb.store.store import Store

_RECEIPT, _WRITER = ".mixclimb-export.json", "export"


class Receipt(Stored):
    round: str
    digest: str | None
    """The step that made the export. The oldest receipts have none while their files are being written."""
    sizes: dict[str, int]
    files: Copies = {}
    """The files as written. The oldest receipts have none, and the step's manifest stands in."""


def inspect_export_folder(uri: str, folder: Path | None, occupied: list[str], store: Store) -> ExportFolder:
    """Says what the folder holds, and refuses one that the round may not write to.

    `occupied` are the places that the round reads or stores in.
    """
    place = Store(absolute(uri, folder), role="the export")
    refuse_overlap(place, occupied)
    receipt, entries, recorded = _contents(place, store)
    if receipt is None or not entries:
        return ExportFolder(uri=place.root, round=None, holds=None)
    delivery.refuse_changed(entries, recorded)
    only_copy = None
    if receipt.digest:
        stored, copies = stored_copies(store, receipt.digest)
        short = (name for name, entry in entries.items() if name not in stored or stored[name].size != entry.size)
        only_copy = next(map(place.uri, short), None)
        # An export that this store once had may be made again, to the byte.
        folder_in_store = paths.STEP.format(step=receipt.digest)
        if not copies and not any(folder_in_store in claim.paths for claim in store.claims().values()):
            raise _irreplaceable(place.uri(next(iter(entries))), store)
    is_whole = delivery.listing_matches(entries, receipt.files) and not delivery.has_drafts(place, _WRITER)
    holds = receipt.digest if is_whole else None
    return ExportFolder(uri=place.root, round=receipt.round, holds=holds, only_copy=only_copy)


def fill_export_folder(step: Deliver, workspace: Workspace) -> None:
    """Copies the files of the export that the folder lacks, in place of those of an earlier one."""
    place = Store(step.destination.uri, role="the export")
    earlier, entries, recorded = _contents(place, workspace.store)
    with delivery.replacing(place, _WRITER, delivery.present_copies(entries, recorded)) as replacement:
        missing = {name: file for name, file in step.files.items() if not replacement.keep(name, file.sha256)}
        lost, descriptions = replacement.lost, {CARD_FILE, WEIGHTS_FILE}
        if unknown := [name for name in lost if name not in recorded]:
            raise delivery.changed(place.uri(unknown[0]))
        same_data = set(lost) <= descriptions and bool(entries.keys() - descriptions)
        if earlier and lost and not same_data:
            _refuse_to_lose(lost, replacement.present, earlier, step, workspace.store)
        owner = earlier.round if earlier and entries else step.round

        def save_receipt(files: Copies) -> None:
            sizes = {name: copy.size for name, copy in files.items()}
            place.save(_RECEIPT, Receipt(round=owner, digest=step.digest, sizes=sizes, files=files))

        for name, file in missing.items():
            with workspace.borrow(file) as source, (copy := workspace.temporary()).open("wb") as target:
                shutil.copyfileobj(source, target)
            replacement.add(name, copy)
            workspace.progress(len(replacement.new) / len(step.files))
        placed = replacement.swap(save_receipt, last=CARD_FILE)
    save_receipt(placed)


def _refuse_to_lose(lost: list[str], present: Copies, earlier: Receipt, step: Deliver, store: Store) -> None:
    folder = step.destination.uri
    if earlier.round != step.round:
        raise BadInputError(f"{folder} holds the export of the round {earlier.round}; choose another folder")
    stored, copies = stored_copies(store, str(earlier.digest))
    for name in lost:
        in_store = name in copies and copies[name].sha256 == present[name].sha256
        if not in_store or not delivery.is_intact(stored.get(name), copies[name]):
            raise _irreplaceable(f"{folder}/{name}", store)


def _irreplaceable(uri: str, store: Store) -> BadInputError:
    return BadInputError(
        f"{uri} is of an earlier export that the store {store.root} does not hold whole, so it could not be brought "
        "back; move that export away or delete it, or choose another folder"
    )


def _contents(place: Store, store: Store) -> tuple[Receipt | None, dict[str, Entry], Copies]:
    """Returns the folder's receipt, its files, and what is recorded of them. It refuses other people's files."""
    if place.files.stat(place.root):
        raise BadInputError(f"{place.root} is a file, and the export needs a folder")
    receipt, entries = place.load(_RECEIPT, Receipt), delivery.entries_in(place, place.root)
    if foreign := [name for name in entries if receipt is None or name not in receipt.sizes]:
        raise BadInputError(
            f"{place.root} holds files that mixclimb did not write, such as {foreign[0]}; "
            "move them away, or choose an empty folder"
        )
    if receipt is None or receipt.digest is None:
        return receipt, entries, {}
    if resized := [entry for name, entry in entries.items() if entry.size != receipt.sizes[name]]:
        raise delivery.changed(resized[0].uri)
    return receipt, entries, receipt.files or stored_copies(store, receipt.digest)[1]
