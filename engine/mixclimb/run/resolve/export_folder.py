"""The user's folder for an export. mixclimb replaces only what it wrote there itself."""

import shutil
from pathlib import Path

from mixclimb.corpus.listing import absolute
from mixclimb.errors import BadInputError
from mixclimb.run.resolve.allowed_paths import refuse_overlap
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.export import Deliver, Destination
from mixclimb.store.records import Stored
from mixclimb.store.store import Store

_RECEIPT = ".mixclimb-export.json"


class Receipt(Stored):
    round: str
    digest: str | None
    """None while the files are being written."""
    sizes: dict[str, int]


def inspect_destination(uri: str, folder: Path | None, occupied: list[str]) -> Destination:
    """`occupied` are the places that the round reads or stores in."""
    place = Store(absolute(uri, folder))
    refuse_overlap(place, occupied)
    receipt, sizes = _contents(place)
    holds = receipt.digest if receipt and receipt.sizes == sizes else None
    return Destination(uri=place.root, round=receipt.round if receipt and sizes else None, holds=holds)


def fill_destination(step: Deliver, workspace: Workspace) -> None:
    place = Store(step.destination.uri)
    earlier, present = _contents(place)
    if present and earlier and earlier.round != step.round:
        raise BadInputError(f"{place.root} holds the export of the round {earlier.round}; choose another folder")
    place.save(_RECEIPT, Receipt(round=step.round, digest=None, sizes=present | dict.fromkeys(step.files, 0)))
    # First, so that no reader ever finds the shards of two mixtures side by side.
    place.files.delete([place.uri(name) for name in present], place.root)
    sizes = {}
    for name, file in sorted(step.files.items(), key=lambda each: each[0].endswith(".md")):
        with workspace.borrow(file) as source, (copy := workspace.temporary()).open("wb") as target:
            shutil.copyfileobj(source, target)
            sizes[name] = target.tell()
        place.files.upload(copy, place.uri(name))
        copy.unlink(missing_ok=True)
        workspace.progress(len(sizes) / len(step.files))
    place.save(_RECEIPT, Receipt(round=step.round, digest=step.digest, sizes=sizes))


def _contents(place: Store) -> tuple[Receipt | None, dict[str, int]]:
    if place.files.stat(place.root):
        raise BadInputError(f"{place.root} is a file, and the export needs a folder")
    receipt = place.load(_RECEIPT, Receipt)
    sizes = {entry.uri.removeprefix(f"{place.root}/"): entry.size for entry in place.files.list(place.root)}
    if foreign := [name for name in sizes if receipt is None or name not in receipt.sizes]:
        raise BadInputError(
            f"{place.root} holds files that mixclimb did not write, such as {foreign[0]}; choose an empty folder"
        )
    return receipt, sizes
