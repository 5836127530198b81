"""Lists the exports in the store. No step reads a finished one again, so damage to it would go unnoticed."""

from collections import defaultdict

from mixclimb.steps.export import DATA_SET, listing_digest
from mixclimb.store import paths
from mixclimb.store.delivery import Copies, Copy, entries_in
from mixclimb.store.files import Entry
from mixclimb.store.store import Store


def list_exports(store: Store) -> dict[str, str]:
    """Returns the digest of the listing of each finished export, by `<step>/<attempt>`. It reads no file."""
    finished, etags = [], defaultdict[str, dict[str, str]](dict)
    for entry in store.files.list(store.uri(paths.STEPS), prefix="export-"):
        match entry.uri.removeprefix(f"{store.uri(paths.STEPS)}/").split("/"):
            case [step, _, name] if paths.is_manifest(entry.uri.removeprefix(store.root)):
                finished.append(f"{step}/{name.removesuffix('.json')}")
            case [step, attempt, folder, name] if folder == DATA_SET:
                etags[f"{step}/{attempt}"][name] = entry.etag
    return {attempt: listing_digest(etags[attempt]) for attempt in finished}


def stored_copies(store: Store, step: str) -> tuple[dict[str, Entry], Copies]:
    """Returns the files that the store has of an export, and those that it should have."""
    if (manifest := store.manifest(step)) is None:
        return {}, {}
    etags, copies = manifest.results.get("etags", {}), {}
    for path, file in manifest.files.items():
        name = path.removeprefix(f"{DATA_SET}/")
        copies[name] = Copy(sha256=file.sha256, size=file.size, etag=etags.get(name))
    return entries_in(store, store.uri(f"{manifest.folder}/{DATA_SET}")), copies
