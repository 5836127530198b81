"""The store, which is the only state that mixclimb has."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from mixclimb.api.fields import Record, in_bucket
from mixclimb.errors import BadInputError
from mixclimb.store import paths
from mixclimb.store.files import Entry
from mixclimb.store.locate import writable_files_at
from mixclimb.store.records import FORMAT, Attempt, Charge, Claim, Manifest, Stored
from mixclimb.store.traffic import in_parallel

S = TypeVar("S", bound=Record)

_PREFLIGHT = b"mixclimb can write here"
_LISTING_TRIES = 10


class Store:
    """Reads and writes records by their paths under one root, in a folder or a bucket."""

    def __init__(self, uri: str, role: str = "the store") -> None:
        """Opens the store, or a folder of the user's. `role` is what an error calls the place."""
        self.root = uri.rstrip("/") if in_bucket(uri) else _folder_for(uri, role)
        self.files = writable_files_at(uri)

    def uri(self, path: str) -> str:
        return f"{self.root}/{path}"

    def list_changing(self, folder: str) -> list[Entry]:
        """Lists a folder from which other processes delete, and starts again if a file goes during the listing."""
        for _ in range(_LISTING_TRIES):
            with suppress(FileNotFoundError):
                return self.files.list(self.uri(folder))
        return self.files.list(self.uri(folder))

    def save(self, path: str, document: Stored) -> None:
        self.files.write(self.uri(path), document.model_dump_json().encode())

    def load(self, path: str, kind: type[S]) -> S | None:
        return self._parse(self.uri(path), kind) if self.files.stat(self.uri(path)) else None

    def publish(self, manifest: Manifest) -> None:
        self.save(paths.MANIFEST.format(step=manifest.step, attempt=manifest.attempt), manifest)

    def manifest(self, step: str) -> Manifest | None:
        """Returns the result of the attempt that published first. There are no locks, so a step may run twice."""
        return self.first_manifest(self.files.list(self.uri(paths.MANIFESTS.format(step=step))))

    def first_manifest(self, published: list[Entry]) -> Manifest | None:
        """Reads the earliest of a step's manifests."""
        if not published:
            return None
        return self._parse(min(published, key=lambda entry: (entry.modified, entry.uri)).uri, Manifest)

    def record(self, attempt: Attempt) -> None:
        self.save(f"{paths.LEDGER.format(step=attempt.step)}/{attempt.id}.json", attempt)

    def attempts(self, step: str) -> list[Attempt]:
        entries = self.files.list(self.uri(paths.LEDGER.format(step=step)))
        return sorted((self._parse(entry.uri, Attempt) for entry in entries), key=lambda attempt: attempt.started)

    def charge(self, account: str, charge: Charge, replacing: Charge | None = None) -> None:
        folder = self.uri(paths.ACCOUNT.format(account=account))
        self.files.write(f"{folder}/{charge.file_name}", b"")
        if replacing and replacing.file_name != charge.file_name:
            self.files.delete([f"{folder}/{replacing.file_name}"], folder)

    def charges(self, account: str) -> list[Charge]:
        """Gives the last charge of each attempt. A run that was killed may have left the one before as well."""
        found = []
        for entry in self.list_changing(paths.ACCOUNT.format(account=account)):
            try:
                step, attempt, result, stage, tokens, devices, seconds = entry.uri.rpartition("/")[2].split("_")
                found.append(Charge(step, attempt, result, stage, int(tokens), int(devices), float(seconds)))
            except ValueError as error:
                raise BadInputError(f"{entry.uri} is not a charge that mixclimb wrote; move it away") from error
        found.sort(key=lambda charge: (charge.step, charge.result != "interrupted", charge.seconds))
        return list({charge.attempt: charge for charge in found}.values())

    def claims(self, known: Mapping[Entry, Claim] = {}, folder: str = paths.CLAIMS) -> dict[Entry, Claim]:
        """Reads the claims, but for those in `known` that have not changed."""
        entries = self.list_changing(folder)
        claims = in_parallel(lambda entry: known.get(entry) or self._parse(entry.uri, Claim), entries)
        return dict(zip(entries, claims, strict=True))

    @property
    def checked(self) -> bool:
        return self.files.stat(self.uri(paths.PREFLIGHT)) is not None

    def check(self) -> None:
        """Tests the store with a real write, since a server that answers for the bucket may refuse every upload."""
        uri = self.uri(paths.PREFLIGHT)
        self.files.write(uri, _PREFLIGHT)
        if self.files.stat(uri) is None or self.files.read(uri) != _PREFLIGHT:
            raise BadInputError(f"the store {self.root} does not give back what was written to it")
        self.files.remove_abandoned_drafts(self.root)

    def _parse(self, uri: str, kind: type[S]) -> S:
        content = self.files.read(uri)
        try:
            version = json.loads(content)["format"]
            if version <= FORMAT:
                return kind.model_validate_json(content)
        except (ValueError, KeyError, TypeError) as error:
            raise BadInputError(f"{uri} is damaged; delete it to have it made again") from error
        raise BadInputError(f"{uri} has format {version}, but this mixclimb reads up to {FORMAT}; upgrade mixclimb")


def _folder_for(uri: str, role: str) -> str:
    if "://" in uri:
        raise BadInputError(f"{role}, {uri}, must be a folder, s3://bucket/prefix or obs://bucket/prefix")
    folder = Path(uri).expanduser().resolve()
    for place in (folder, *folder.parents):
        if place.is_file():
            raise BadInputError(f"{role}, {uri}, must be a folder, but {place} is a file")
    return str(folder)
