"""Fixes outside files and models as they are now, so that later steps can tell if they change."""

from pathlib import Path

from mixclimb.api.fields import in_bucket
from mixclimb.corpus.listing import list_files
from mixclimb.errors import BadInputError, UnavailableError
from mixclimb.scratch import scratch_folder
from mixclimb.steps.refs import HubModel, ListedFile, PinnedFile
from mixclimb.store.files import Entry, sha256_of
from mixclimb.store.locate import files_at

_MODEL_MARKERS = ("modules.json", "config.json")


def as_listed(entries: dict[str, Entry]) -> list[ListedFile]:
    return [ListedFile(uri=entry.uri, name=name, size=entry.size, etag=entry.etag) for name, entry in entries.items()]


def is_folder(name: str, folder: Path | None) -> bool:
    return in_bucket(name) or name.startswith((".", "/", "~")) or (folder is not None and (folder / name).is_dir())


def pin_small_model(name: str, folder: Path | None) -> HubModel | dict[str, PinnedFile]:
    """Identifies a model by the digests of its files or, on the hub, by its commit."""
    return _pin_folder(name, folder) if is_folder(name, folder) else pin_hub_model(name)


def _pin_folder(uri: str, folder: Path | None) -> dict[str, PinnedFile]:
    """Identifies a model's files by content, so that copying or touching a model embeds nothing again."""
    files = {}
    for name, entry in list_files(uri, folder).items():
        with scratch_folder() as scratch:
            files_at(entry.uri).fetch(entry.uri, copy := scratch / "file")
            files[name] = PinnedFile(uri=entry.uri, sha256=sha256_of(copy))
    if not files.keys() & set(_MODEL_MARKERS):
        raise BadInputError(f"{uri} is not a model's folder: it has no {' or '.join(_MODEL_MARKERS)}")
    return files


def pin_hub_model(name: str) -> HubModel:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        # The folder of a snapshot is named after its commit. A cached one also serves when the hub is unreachable.
        snapshot = snapshot_download(name, allow_patterns=list(_MODEL_MARKERS))
    except (HFValidationError, HfHubHTTPError, LocalEntryNotFoundError) as error:
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        refused = isinstance(answer, HfHubHTTPError) and answer.response.status_code in (401, 403, 404)
        if refused or isinstance(error, HFValidationError):
            raise BadInputError(f"{name} is neither a folder nor a model that the Hugging Face hub offers") from error
        raise UnavailableError(
            f"the Hugging Face hub cannot be reached for {name}; set HF_ENDPOINT, or use a copy in a folder or bucket"
        ) from error
    return HubModel(name=name, revision=Path(snapshot).name)
