"""The steps that check a stored export, describe it, and copy it out of the store."""

from typing import Annotated

from mixclimb.api.export_findings import Taken
from mixclimb.api.fields import Record
from mixclimb.export.contents import Card
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.store.records import Copies, Copy, Manifest


def files_of_export(manifest: Manifest) -> tuple[str, Copies]:
    """Returns the folder in the store that holds an export, and its files. In 0.1.0 they were the step's own."""
    if "folder" in manifest.results:
        return manifest.results["folder"], {name: Copy(**file) for name, file in manifest.results["files"].items()}
    files = {path.removeprefix("data/"): Copy(**dict(file)) for path, file in manifest.files.items()}
    return f"{manifest.folder}/data", files


class ExportFolder(Record):
    """The user's folder for the export."""

    uri: str
    round: str | None
    """Whose export is there."""
    holds: str | None
    """The export that was there, whole, when the folder was listed."""
    only_copy: str | None = None
    """A file there that the store has lost."""
    card: str | None = None
    """The key of the card that is there."""


class FirstDescription(Record):
    """What the weights file of an export of 0.1.0 says."""

    keywords: dict[str, list[str]]
    taken: dict[str, Taken]


class StoredExport(Record):
    """What a listing shows of a finished export in the store."""

    damaged: list[str] = []
    """The files that are missing, or have another size."""
    doubtful: dict[str, str] = {}
    """The files that may have changed, with their ETags."""
    card: str | None = None
    """The key of the card that lies with it."""
    first: FirstDescription | None = None


class Verified(Record):
    damaged: list[str]


class Verify(Step[Verified]):
    """Reads files of a stored export whose listing has changed, and names those that have lost their content."""

    version = 2
    reports_progress = True

    folder: str
    files: Copies
    """What they should hold, with the ETags that they have now."""


class Delivered(Record):
    card: str | None = None
    """The key of the card that it wrote."""
    missing: list[str] = []
    """The files that it left to other steps."""


class Deliver(Step[Delivered]):
    """Copies the files that the destination lacks, in place of an earlier export's, and writes the card."""

    version = 2
    reports_progress = True

    folder: str
    files: Copies
    digest: str
    destination: ExportFolder | None
    """Without one, the card is written to the export's folder in the store."""
    looked: str
    """The id of the resolve, so that an export that was deleted is delivered again."""
    round: str
    clears: bool = False
    """Whether it only makes room for the files, which other steps then copy side by side."""
    card: Annotated[Card | None, UNKEYED] = None
    """It is not in the key, so that verdicts which arrive meanwhile start no second delivery beside this one."""
    rewrites: str | None = None
    """The key of the card, for the delivery that follows one with another card."""


class Transfer(Step[NoResults]):
    """Copies some files of a large export to a destination that has been cleared for them."""

    reports_progress = True

    folder: str
    files: Copies
    digest: str
    destination: str
    looked: str
