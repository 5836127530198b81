"""Files of data sets on the Hugging Face hub. The endpoint and the token come from huggingface_hub's usual settings."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from urllib.parse import quote

from huggingface_hub import HfApi, RepoFile, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils import (  # type: ignore[attr-defined]  # They are public, but it has no __all__.
    build_hf_headers,
    disable_progress_bars,
    hf_raise_for_status,
    http_backoff,
)

from mixclimb.api.hub import HubPath
from mixclimb.environment import HUB_TOKEN_VARIABLE, without_secrets
from mixclimb.errors import BadInputError, RunError, UnavailableError
from mixclimb.store.files import Entry
from mixclimb.store.ranges import RangeReader

# Each request is redirected, and counts against the hub's rate limit.
_READ_AHEAD_BYTES = 1 << 20
_TIMEOUT_SECONDS = 60
_COMMIT = re.compile("[0-9a-f]{40}")
_GIVE_A_TOKEN = f"give a token that may read it in {HUB_TOKEN_VARIABLE}, or on a cluster in the chart's hub.secretName"


def pinned(uri: str) -> HubPath:
    """Returns the place that a URI names, with the commit that its branch or tag points to now."""
    place = HubPath.of(uri)
    if _COMMIT.fullmatch(revision := place.revision or constants.DEFAULT_REVISION):
        return place
    # HfApi.dataset_info asks the same, but does not wait for a hub that is busy.
    url = f"{constants.ENDPOINT}/api/datasets/{place.repository}/revision/{quote(revision, safe='')}?expand=sha"
    with _explained(uri):
        response = http_backoff("GET", url, headers=build_hf_headers(), timeout=_TIMEOUT_SECONDS)
        hf_raise_for_status(response)
        return place._replace(revision=response.json()["sha"])


class HubFiles:
    """Reads files at URIs that name a commit. It keeps none of them in huggingface_hub's cache."""

    def __init__(self) -> None:
        disable_progress_bars()
        self._listed: dict[str, Entry] = {}

    def stat(self, uri: str) -> Entry | None:
        if uri in self._listed or not HubPath.of(uri).path:
            return self._listed.get(uri)
        with suppress(FileNotFoundError), _explained(uri):
            found = get_hf_file_metadata(_url_of(uri), timeout=_TIMEOUT_SECONDS, retry_on_errors=True)
            if found.size is None or found.etag is None:
                raise RunError(f"{uri}: the hub gave no size or no ETag for it")
            return Entry(uri, found.size, found.etag, modified=0)
        return None

    def list(self, folder: str, prefix: str = "", enough: int | None = None) -> list[Entry]:
        place, entries = HubPath.of(folder), []
        with suppress(FileNotFoundError), _explained(folder):
            for item in HfApi().list_repo_tree(
                place.repository, place.path or None, recursive=True, revision=place.revision, repo_type="dataset"
            ):
                name = item.path.removeprefix(place.path).lstrip("/")
                if isinstance(item, RepoFile) and name.startswith(prefix) and "/." not in f"/{name}":
                    etag = item.lfs.sha256 if item.lfs else item.blob_id
                    entries.append(Entry(place._replace(path=item.path).uri, item.size, etag, modified=0))
        self._listed |= {entry.uri: entry for entry in entries}
        return sorted(entries, key=lambda entry: entry.uri)

    def open(self, uri: str) -> BinaryIO:
        def fetch(span: str) -> bytes:
            headers = build_hf_headers() | {"Range": span, "Accept-Encoding": "identity"}
            with _explained(uri):
                response = http_backoff("GET", _url_of(uri), headers=headers, timeout=_TIMEOUT_SECONDS)
                hf_raise_for_status(response)
            if response.status_code != HTTPStatus.PARTIAL_CONTENT and span != f"bytes=0-{len(response.content) - 1}":
                raise RunError(f"{uri}: the server sent all of it, when it was asked for a range of bytes")
            return bytes(response.content)

        if (entry := self.stat(uri)) is None:
            raise FileNotFoundError(uri)
        return io.BufferedReader(RangeReader(entry.size, fetch), _READ_AHEAD_BYTES)

    def fetch(self, uri: str, destination: Path) -> None:
        repository, revision, path = HubPath.of(uri)
        with TemporaryDirectory(dir=destination.parent) as folder, _explained(uri):
            copy = hf_hub_download(repository, path, repo_type="dataset", revision=revision, local_dir=folder)
            Path(copy).replace(destination)


def _url_of(uri: str) -> str:
    repository, revision, path = HubPath.of(uri)
    return hf_hub_url(repository, path, repo_type="dataset", revision=revision)


@contextmanager
def _explained(uri: str) -> Iterator[None]:
    """Raises our own errors. Most of huggingface_hub's are OSErrors, which a reader would take for a damaged file."""
    try:
        yield
    except (BadInputError, RunError):
        raise
    except Exception as error:
        cause = error.__cause__ or error if isinstance(error, errors.LocalEntryNotFoundError) else error
        if isinstance(cause, OSError) and cause.errno:  # The fault is this machine's, such as a full disk.
            raise
        raise _error_for(uri, cause) from None


def _error_for(uri: str, error: BaseException) -> Exception:
    # The library's own messages are left out, since they can quote a header or a signed URL.
    repository, revision, _ = HubPath.of(uri)
    absent = BadInputError(f"{uri}: the hub has no data set {repository}; if it is private, {_GIVE_A_TOKEN}")
    match error:
        case errors.RemoteEntryNotFoundError():
            return FileNotFoundError(uri)
        case errors.GatedRepoError():
            return BadInputError(f"{uri}: {repository} is gated; accept its terms on the hub, and {_GIVE_A_TOKEN}")
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return absent
        case errors.RevisionNotFoundError():
            remedy = "if its history was rewritten after the round had started, start the round again"
            return BadInputError(f"{uri}: {repository} has no branch, tag or commit {revision}; {remedy}")
        case errors.OfflineModeIsEnabled():
            return BadInputError(f"{uri}: HF_HUB_OFFLINE is set, so the hub is not asked")
        case errors.HfHubHTTPError(response=response) if response.status_code in (401, 403):
            # The library tells this case apart only over HTTPS.
            if response.status_code == 401 and "Authorization" not in response.request.headers:
                return absent
            return BadInputError(f"{uri}: the hub answered {response.status_code}; {_GIVE_A_TOKEN}")
        case errors.HfHubHTTPError(response=response):
            return UnavailableError(f"{uri}: the hub answered {response.status_code}")
    endpoint = without_secrets(constants.ENDPOINT)
    return UnavailableError(f"{uri}: the hub at {endpoint} cannot be read ({type(error).__name__}); see HF_ENDPOINT")
