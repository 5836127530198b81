"""`mixclimb gc`."""

import json
import time
from typing import Annotated

import typer

from mixclimb.cli.options import DEFAULT_STORE, JsonOption, StoreOption


def gc(
    store: StoreOption = DEFAULT_STORE,
    forget: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Stop keeping this resource.")] = None,
    older_than: Annotated[float, typer.Option(min=0, metavar="HOURS", help="Spare whatever is newer.")] = 24,
    delete: Annotated[bool, typer.Option("--delete", help="Delete what is listed.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Lists what is in the store that no kept round, and no running step, refers to."""
    from rich.filesize import decimal

    from mixclimb.store.garbage import delete_garbage, find_garbage
    from mixclimb.store.store import Store

    opened = Store(store)
    garbage = find_garbage(opened, forget or [], time.time() - older_than * 3600)
    items = delete_garbage(opened, garbage) if delete else garbage.items
    sizes = {path: sum(entry.size for entry in entries) for path, entries in sorted(items.items())}
    # A run that started meanwhile may have claimed some of what was listed.
    kept = sorted({f"{claim.kind}/{claim.name}" for claim in opened.claims().values()}) if delete else garbage.kept
    spared = sum(entry.size for entries in garbage.items.values() for entry in entries) - sum(sizes.values())
    if as_json:
        print(json.dumps({"kept": kept, "unreferenced": sizes, "bytes": sum(sizes.values()), "deleted": delete}))
        return
    for path, size in sizes.items():
        print(f"{decimal(size):>10}  {path}")
    print(f"Kept: {decimal(garbage.kept_bytes + spared)}, for {', '.join(kept) or 'no resource'}")
    print(f"{'Deleted' if delete else 'Unreferenced'}: {decimal(sum(sizes.values()))} in {len(sizes)} items")
    if not delete:
        print(f"Nothing was deleted: that takes --delete. What is newer than {older_than:g} hours is not listed.")
