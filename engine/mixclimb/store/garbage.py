"""Finds what no kept resource refers to, and deletes it."""

import re
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry
from mixclimb.store.records import Claim
from mixclimb.store.store import Store

# A planner writes its claim within moments of reading the manifests that it relies on.
_CLAIMING_SECONDS = 3.0
_OURS = re.compile(
    r"(steps/[a-z]+-|translations/)[0-9a-f]{32}/.+|setups/[0-9a-f]{64}\.json|(rounds|arms)/[-a-z0-9.]+\.json"
    r"|reports/[-a-z0-9.]+/(index\.html|report\.(md|json))"
)


@dataclass(frozen=True)
class Garbage:
    kept: list[str]
    """The resources, as kind/name."""
    kept_bytes: int
    items: dict[str, list[Entry]]
    """Steps, abandoned attempts and records, each by its path in the store."""


def find_garbage(store: Store, forget: Collection[str], written_before: float) -> Garbage:
    if not store.checked:
        raise BadInputError(f"--store: {store.root} is not a store in which mixclimb has run")
    # Files first: whatever is claimed after they were listed is then still seen to be claimed.
    folders = ("steps", "setups", "rounds", "arms", "reports", "translations")
    files = {_path(store, entry): entry for folder in folders for entry in store.files.list(store.uri(folder))}
    files = {path: entry for path, entry in files.items() if _OURS.fullmatch(path)}
    claims = store.claims()
    if unknown := sorted(set(forget) - (names := {claim.name for claim in claims.values()})):
        raise BadInputError(f"--forget: the store has no resource named {unknown[0]}; it has {listed(sorted(names))}")
    for entry, claim in claims.items():
        if claim.name in forget and not claim.finished and entry.modified >= written_before:
            raise BadInputError(f"--forget: {claim.name} may still be running; if it is not, lower --older-than")
    kept = kept_claims(claims, forget, written_before)
    items = unclaimed(files, kept.values(), written_before)
    items |= {_path(store, entry): [entry] for entry in claims if entry not in kept}
    size = sum(entry.size for entry in (*files.values(), *claims)) - sum(
        e.size for each in items.values() for e in each
    )
    return Garbage(sorted({f"{claim.kind}/{claim.name}" for claim in kept.values()}), size, items)


def kept_claims(claims: dict[Entry, Claim], forget: Collection[str], written_before: float) -> dict[Entry, Claim]:
    """Of each resource: its last finished run, every run since, and any unfinished one that may still be going."""
    last_finished: dict[tuple[str, str], float] = defaultdict(float)
    for entry, claim in claims.items():
        if claim.finished:
            last_finished[claim.kind, claim.name] = max(entry.modified, last_finished[claim.kind, claim.name])

    def kept(entry: Entry, claim: Claim) -> bool:
        if not claim.finished and entry.modified >= written_before:
            return True
        return claim.name not in forget and entry.modified >= last_finished[claim.kind, claim.name]

    return {entry: claim for entry, claim in claims.items() if kept(entry, claim)}


def unclaimed(files: dict[str, Entry], claims: Collection[Claim], written_before: float) -> dict[str, list[Entry]]:
    claimed = {path for claim in claims for path in claim.paths}
    published = {tuple(path.removesuffix(".json").split("/")[1::2]) for path in files if "/manifests/" in path}
    finished, items = {step for step, _ in published}, defaultdict(list)
    for path, entry in files.items():
        parts = path.split("/")
        if (item := "/".join(parts[:2])) not in claimed:
            items[item].append(entry)
        # An attempt that never published is of no use once another has.
        elif len(parts) > 3 and parts[2] != "manifests" and parts[1] in finished and tuple(parts[1:3]) not in published:
            items["/".join(parts[:3])].append(entry)
    return {item: entries for item, entries in items.items() if max(e.modified for e in entries) < written_before}


def delete_garbage(store: Store, garbage: Garbage) -> dict[str, list[Entry]]:
    """Returns what was deleted. There are no locks, so it hides each result first, and then looks for new claims."""
    entries = [entry for each in garbage.items.values() for entry in each]
    manifests = {entry: store.files.read(entry.uri) for entry in entries if "/manifests/" in _path(store, entry)}
    store.files.delete([entry.uri for entry in manifests], store.root)
    time.sleep(_CLAIMING_SECONDS if manifests else 0)

    doomed = set(entries)
    live = {entry: claim for entry, claim in store.claims().items() if entry not in doomed}
    claimed = {path for claim in live.values() for path in claim.paths} | {_path(store, entry) for entry in live}
    for entry in (entry for item in garbage.items.keys() & claimed for entry in garbage.items[item]):
        if entry in manifests:
            store.files.write(entry.uri, manifests[entry])
    deleted = {item: each for item, each in garbage.items.items() if item not in claimed}
    store.files.delete([entry.uri for each in deleted.values() for entry in each if entry not in manifests], store.root)
    return deleted


def _path(store: Store, entry: Entry) -> str:
    return entry.uri.removeprefix(f"{store.root}/")
