"""The user's folder for an export. mixclimb replaces only what it wrote there itself, and still has in the store."""

import shutil
from pathlib import Path

from mixclimb.corpus.listing import absolute
from mixclimb.errors import BadInputError
from mixclimb.export.contents import CARD_FILE, WEIGHTS_FILE
from mixclimb.run.resolve.allowed_paths import refuse_overlap
from mixclimb.run.resolve.stored_exports import stored_copies
from mixclimb.run.runtime.disk import check_disk
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.deliver import Deliver, ExportFolder, Transfer
from mixclimb.steps.refs import Artifact
from mixclimb.store import delivery, paths
from mixclimb.store.files import Entry
from mixclimb.store.records import Copies, Stored
from mixclimb.store.store import Store
from mixclimb.store.traffic import in_parallel

_RECEIPT, _TRANSFERS, _WRITER = ".mixclimb-export.json", ".mixclimb-transfers", "export"


class Receipt(Stored):
    round: str
    digest: str | None
    """The step that made the export. The oldest receipts have none while their files are being written."""
    sizes: dict[str, int]
    files: Copies = {}
    """The files as written. The oldest receipts have none, and the step's manifest stands in."""
    descriptions: list[str] = [CARD_FILE, WEIGHTS_FILE]
    """The files that describe the data, and can be written again."""
    card: str | None = None


class _Transferred(Stored):
    """The files that one step has copied so far, which nobody then has to read to know them."""

    files: Copies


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
        data = {name: entry for name, entry in entries.items() if name not in receipt.descriptions}
        short = (name for name, entry in data.items() if name not in stored or stored[name].size != entry.size)
        only_copy = next(map(place.uri, short), None)
        # An export that this store once had may be made again, to the byte.
        folder_in_store = paths.STEP.format(step=receipt.digest)
        if not copies and not any(folder_in_store in claim.paths for claim in store.claims().values()):
            raise _irreplaceable(place.uri(next(iter(entries))), store)
    is_whole = delivery.listing_matches(entries, receipt.files) and not delivery.has_drafts(place, _WRITER)
    holds = receipt.digest if is_whole else None
    return ExportFolder(uri=place.root, round=receipt.round, holds=holds, only_copy=only_copy, card=receipt.card)


def fill_export_folder(step: Deliver, texts: dict[str, str], card: str | None, workspace: Workspace) -> list[str]:
    """Puts an export and its descriptions, `texts`, in place of an earlier one.

    A step that only clears the folder copies nothing, and the files that others are to copy are returned.
    """
    assert step.destination is not None
    place = Store(step.destination.uri, role="the export")
    earlier, entries, recorded = _contents(place, workspace.store)
    with delivery.replacing(place, _WRITER, delivery.present_copies(entries, recorded)) as replacement:
        missing = {name: file for name, file in step.files.items() if not replacement.keep(name, file.sha256)}
        lost, descriptions = replacement.lost, set(earlier.descriptions if earlier else ())
        if unknown := [name for name in lost if name not in recorded]:
            raise delivery.changed(place.uri(unknown[0]))
        same_data = set(lost) <= descriptions and bool(entries.keys() - descriptions)
        if earlier and lost and not same_data:
            _refuse_to_lose(lost, replacement.present, earlier, step, place, workspace.store)
        owner = earlier.round if earlier and entries else step.round
        receipt = Receipt(round=owner, digest=step.digest, sizes={}, card=card)
        receipt = receipt.model_copy(update={"descriptions": list(texts)}) if texts else receipt

        def save_receipt(files: Copies) -> None:
            sizes = {name: copy.size for name, copy in files.items()}
            place.save(_RECEIPT, receipt.model_copy(update={"sizes": sizes, "files": files}))

        _check_room({} if step.clears else missing, workspace)
        for name, file in missing.items():
            if step.clears:
                replacement.expect(name, file)
            else:
                replacement.add(name, _copy_of(f"{step.folder}/{name}", file.sha256, workspace))
                workspace.progress(len(replacement.drafted) / len(missing))
        for name, text in texts.items():
            (path := workspace.temporary()).write_bytes(text.encode())
            replacement.add(name, path)
        placed = replacement.swap(save_receipt, last=CARD_FILE)
    save_receipt(placed)
    place.files.delete([entry.uri for entry in place.files.list(place.uri(_TRANSFERS))], place.root)
    return [name for name in missing if name != CARD_FILE] if step.clears else []


def copy_files(step: Transfer, workspace: Workspace) -> None:
    """Copies files that the folder's receipt already names. Those that an earlier attempt copied stay."""
    place, own = Store(step.destination, role="the export"), f"{_TRANSFERS}/{step.id}.json"
    if (receipt := place.load(_RECEIPT, Receipt)) is None or receipt.digest != step.digest:
        raise BadInputError(f"{place.root} was given to another export while this one was being copied; start again")
    _check_room(step.files, workspace)
    earlier = place.load(own, _Transferred)
    copied = dict(earlier.files if earlier else {})
    for done, (name, file) in enumerate(step.files.items(), 1):
        if (entry := place.files.stat(place.uri(name))) is None:
            copied[name] = delivery.put(place, name, _copy_of(f"{step.folder}/{name}", file.sha256, workspace))
        elif delivery.is_intact(entry, copied.get(name) or file.model_copy(update={"etag": None})):
            copied[name] = file.model_copy(update={"etag": entry.etag})
        else:
            raise delivery.changed(entry.uri)
        place.save(own, _Transferred(files=copied))
        workspace.progress(done / len(step.files))


def _check_room(files: Copies, workspace: Workspace) -> None:
    largest = max((file.size for file in files.values()), default=0)
    check_disk(workspace, 2 * largest, "the delivery of the export", "one of its files")


def _copy_of(path: str, sha256: str, workspace: Workspace) -> Path:
    with (
        workspace.borrow(Artifact(path=path, sha256=sha256)) as source,
        (copy := workspace.temporary()).open("wb") as to,
    ):
        shutil.copyfileobj(source, to)
    return copy


def _refuse_to_lose(
    lost: list[str], present: Copies, earlier: Receipt, step: Deliver, place: Store, store: Store
) -> None:
    if earlier.round != step.round:
        raise BadInputError(f"{place.root} holds the export of the round {earlier.round}; choose another folder")
    stored, copies = stored_copies(store, str(earlier.digest))
    for name in (name for name in lost if name not in earlier.descriptions):
        in_store = name in copies and copies[name].sha256 == present[name].sha256
        if not in_store or not delivery.is_intact(stored.get(name), copies[name]):
            raise _irreplaceable(place.uri(name), store)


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
    recorded = dict(receipt.files or stored_copies(store, receipt.digest)[1])
    names = [f"{_TRANSFERS}/{name}" for name in delivery.entries_in(place, place.uri(_TRANSFERS))]
    for transferred in filter(None, in_parallel(lambda name: place.load(name, _Transferred), names)):
        own = transferred.files.items()
        recorded |= {name: copy for name, copy in own if name in recorded and recorded[name].sha256 == copy.sha256}
    return receipt, entries, recorded
