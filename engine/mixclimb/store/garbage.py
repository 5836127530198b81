"""Finds what no kept resource refers to, and deletes it."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError, RunError
from mixclimb.store import paths
from mixclimb.store.files import Entry
from mixclimb.store.notices import STARTING_SECONDS, deletion_notice, starting_runs
from mixclimb.store.records import Claim
from mixclimb.store.store import Store

# Lets a command that was given at the same moment load, and say that it is starting. Safety does not rest on it.
_HEAD_START_SECONDS = 3.0
_PATIENCE_SECONDS = 60.0
_FILES_AT_ONCE = 1000


@dataclass(frozen=True)
class Garbage:
    kept: list[str]
    """The resources that are kept, as kind/name."""
    kept_bytes: int
    items: dict[str, list[Entry]]
    """Steps, abandoned attempts and records, each by its path in the store."""
    forget: Collection[str]
    written_before: float


def find_garbage(store: Store, forget: Collection[str], written_before: float) -> Garbage:
    if not store.checked:
        raise BadInputError(f"--store: {store.root} is not a store in which mixclimb has run")
    # Files first: whatever is claimed after they were listed is then still seen to be claimed.
    entries = [entry for folder in paths.COLLECTED_FOLDERS for entry in store.list_changing(folder)]
    files = {_path(store, entry): entry for entry in entries if paths.COLLECTED.fullmatch(_path(store, entry))}
    claims = store.claims()
    names = {claim.name for claim in claims.values()}
    if unknown := sorted(set(forget) - names):
        raise BadInputError(f"--forget: the store has no resource named {unknown[0]}; it has {listed(sorted(names))}")
    for entry, claim in claims.items():
        if claim.name in forget and not claim.finished and entry.modified >= written_before:
            raise BadInputError(f"--forget: {claim.name} may still be running; if it is not, lower --older-than")
    kept = kept_claims(claims, forget, written_before)
    items = unclaimed(files, kept.values(), written_before)
    items |= {_path(store, entry): [entry] for entry in claims if entry not in kept}
    resources = sorted({f"{claim.kind}/{claim.name}" for claim in kept.values()})
    memories = store.list_changing(paths.MEMORIES)
    in_use = {store.uri(paths.MEMORY.format(account=resource)) for resource in resources}
    items |= {_path(store, entry): [entry] for entry in memories if entry.uri not in in_use}
    all_bytes = sum(entry.size for entry in (*files.values(), *claims, *memories))
    garbage_bytes = sum(entry.size for item in items.values() for entry in item)
    return Garbage(resources, all_bytes - garbage_bytes, items, forget, written_before)


def kept_claims(claims: dict[Entry, Claim], forget: Collection[str], written_before: float) -> dict[Entry, Claim]:
    """Returns the claims of each resource's last finished run, every run since, and any that may still be going."""
    last_finished: dict[tuple[str, str], float] = defaultdict(float)
    for entry, claim in claims.items():
        if claim.finished:
            last_finished[claim.kind, claim.name] = max(entry.modified, last_finished[claim.kind, claim.name])

    def kept(entry: Entry, claim: Claim) -> bool:
        if not claim.finished and entry.modified >= written_before:
            return True
        return claim.name not in forget and entry.modified >= last_finished[claim.kind, claim.name]

    return {entry: claim for entry, claim in claims.items() if kept(entry, claim)}


def spared_paths(store: Store, account: str) -> set[str]:
    """Returns the paths that every gc spares for one resource, unless it is told to forget that resource."""
    claims = store.claims(folder=paths.OWN_CLAIMS.format(account=account))
    return {path for claim in kept_claims(claims, (), math.inf).values() for path in claim.paths}


def unclaimed(files: dict[str, Entry], claims: Collection[Claim], written_before: float) -> dict[str, list[Entry]]:
    """Returns the old files that no claim covers, and those of abandoned attempts, by step, attempt or record."""
    claimed = {path for claim in claims for path in claim.paths}
    published = {tuple(path.removesuffix(".json").split("/")[1::2]) for path in files if paths.is_manifest(path)}
    finished = {step for step, _ in published}
    items = defaultdict(list)
    for path, entry in files.items():
        parts = path.split("/")
        item = "/".join(parts[:2])
        in_an_attempt = len(parts) > 3 and not paths.is_manifest(path)
        if item not in claimed:
            items[item].append(entry)
        # An attempt that never published is of no use once another has.
        elif in_an_attempt and parts[1] in finished and tuple(parts[1:3]) not in published:
            items["/".join(parts[:3])].append(entry)
    return {item: entries for item, entries in items.items() if max(e.modified for e in entries) < written_before}


def delete_garbage(store: Store, garbage: Garbage) -> dict[str, list[Entry]]:
    """Deletes the items that are still unclaimed, and returns them. Before each request it reads the claims again."""
    doomed = {entry: item for item, entries in garbage.items.items() for entry in entries}
    time.sleep(_HEAD_START_SECONDS if doomed else 0)
    claims = store.claims()
    spared, deleted = set[str](), defaultdict[str, list[Entry]](list)
    for batch in _batches(store, doomed):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with deletion_notice(store):
                # In this order, since a run withdraws its notice once it has written its claim.
                notices, claims = starting_runs(store), store.claims(claims)
                live = {entry: claim for entry, claim in claims.items() if entry not in doomed}
                spared.update(*(claim.paths for claim in live.values()), (_path(store, entry) for entry in live))
                if not (starting := _still_starting(notices, live, garbage)):
                    going = [entry for entry in batch if doomed[entry] not in spared]
                    store.files.delete([entry.uri for entry in going], store.root)
                    break
            if time.monotonic() > deadline:
                entry, name = next(iter(starting.items()))
                raise RunError(
                    f"{name} is starting, and may reuse what is to be deleted; try again once it has read its inputs, "
                    f"or, if it is no longer running, delete {entry.uri}"
                )
            time.sleep(1)
        for entry in going:
            deleted[doomed[entry]].append(entry)
    return deleted


def _still_starting(notices: dict[Entry, str], claims: dict[Entry, Claim], garbage: Garbage) -> dict[Entry, str]:
    """Names the runs that cannot yet tell what they will reuse, each by the file that says so."""
    lately = time.time() - STARTING_SECONDS
    starting = {entry: name for entry, name in notices.items() if entry.modified >= lately}
    # A round under a new name may read for hours before it comes to the results of its old name.
    if garbage.forget:
        since = min(lately, garbage.written_before)
        starting |= {entry: claim.name for entry, claim in claims.items() if claim.reading and entry.modified >= since}
    return starting


def _batches(store: Store, entries: Collection[Entry]) -> Iterator[list[Entry]]:
    """Orders the deletion so that, wherever it is cut off, nothing that is left refers to a file that is gone."""
    references, files, claims = list[Entry](), list[Entry](), list[Entry]()
    for entry in entries:
        path = _path(store, entry)
        if paths.refers_to_files(path):
            references.append(entry)
        else:
            # The claims go last, so that the same --forget can finish the work.
            (claims if path.startswith(paths.CLAIMS) else files).append(entry)
    for group in (references, files, claims):
        yield from (group[at : at + _FILES_AT_ONCE] for at in range(0, len(group), _FILES_AT_ONCE))


def _path(store: Store, entry: Entry) -> str:
    return entry.uri.removeprefix(f"{store.root}/")
