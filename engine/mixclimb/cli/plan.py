"""`mixclimb plan`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mixclimb.cli import options
from mixclimb.cli.options import DEFAULT_STORE, FileArgument, FreshOption, JsonOption, RedoOption, StoreOption
from mixclimb.cli.validate import checked_resources
from mixclimb.errors import blaming

if TYPE_CHECKING:
    from mixclimb.preview.preview import Preview
    from mixclimb.report.blocks import Block


def plan(
    file: FileArgument,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
    redo: RedoOption = None,
    fresh: FreshOption = False,
) -> None:
    """Shows what `run` would do, reuse and cost, and which edit causes it. It spends and writes nothing."""
    from mixclimb.api.load import place_of
    from mixclimb.cli.terminal import print_blocks
    from mixclimb.preview.preview import preview
    from mixclimb.store.store import Store

    resources, opened, previews = checked_resources(file), Store(store), []
    stages = options.stages_to_redo(redo, fresh, resources)
    for resource in resources:
        with blaming(place_of(resource, file, resources)):
            previews.append(preview(resource, opened, file.absolute().parent, stages))
    if as_json:
        data = [each.model_dump(mode="json") for each in previews]
        print(json.dumps(data[0] if len(data) == 1 else {"resources": data}))
    else:
        print_blocks(block for each in previews for block in _blocks(each))


def _blocks(preview: "Preview") -> "Iterator[Block]":
    from mixclimb.report.blocks import Table, Text

    yield Text(f"{preview.kind} {preview.name}" + (" is finished, so nothing would run." if preview.finished else ""))
    if preview.edits:
        rows = [[each.field, each.before, each.after] for each in preview.edits]
        yield Table(["Since its last run", "Was", "Is"], rows, words=(0, 1, 2))
        yield Text(f"As a result: {preview.edits[0].runs_again}.")
    if preview.sources:
        yield from _sources(preview)
    rows = []
    for stage in preview.stages:
        later = "may run" if stage.later else ""
        rows.append([stage.stage, f"{stage.reused:,}", f"{stage.ready:,}", "more may follow" if stage.ready else later])
    yield Table(["Stage", "Steps reused", "To run now", ""], rows, words=(0, 3))
    if preview.training and not preview.finished:
        yield from _training(preview)
    yield from (Text(f"Not checked: {each}") for each in preview.unchecked)


def _sources(preview: "Preview") -> "Iterator[Block]":
    from mixclimb.cli.sizes import in_bytes
    from mixclimb.report.blocks import Table, Text
    from mixclimb.report.wording import duration

    rows = []
    for each in preview.sources:
        about, hours = "" if each.exact else "~", each.reading_hours + (each.embedding_hours or 0)
        sizes = f"{each.files:,}", f"{about}{each.documents:,}", f"{about}{in_bytes(each.bytes)}"
        work = f"{each.files_to_read:,}", f"{each.documents_to_embed:,}"
        rows.append([each.name, *sizes, *work, duration(hours) + (" +" if each.embedding_hours is None else "")])
    yield Table(["Source", "Files", "Documents", "Text", "Files to read", "To embed", "Of a core"], rows)
    if not all(each.exact for each in preview.sources):
        yield Text("A size with ~ is estimated from a sample, until the round has read those files.")
    if any(each.embedding_hours is None for each in preview.sources):
        yield Text("A time with + leaves out the embedding, whose speed with this model and compute is unknown.")


def _training(preview: "Preview") -> "Iterator[Block]":
    from mixclimb.report.blocks import Table, Text
    from mixclimb.report.wording import duration

    rows = []
    for each in preview.training:
        bound = "" if each.exact or each.runs == each.reused else "at most "
        least = ""
        if each.fewest_runs is not None and each.fewest_runs < each.runs - each.reused:
            bound, hours = f"{each.fewest_runs:,} to ", each.least_hours or 0
            least = f"{hours:,.1f} to " if each.on_devices else f"{duration(hours)} to "
        to_run, estimate = f"{bound}{each.runs - each.reused:,}", "unknown"
        if each.hours is not None:
            most = f"{each.hours:,.1f} device-hours" if each.on_devices else f"{duration(each.hours)} of a core"
            estimate = least + most
        rows.append([each.what, to_run, f"{each.reused:,}", f"{each.tokens:,}", estimate])
    yield Table(["Training", "To run", "Reused", "Tokens to train", "Estimate"], rows)
    on_cores = sum(each.hours or 0 for each in preview.training if not each.on_devices)
    least = f"{preview.least_device_hours:,.1f} to " if preview.least_device_hours < preview.device_hours else ""
    times = [f"{least}{preview.device_hours:,.1f} device-hours"] if preview.device_hours else []
    times += [f"{duration(on_cores)} of a core"] if on_cores else []
    yield Text(
        f"In all {preview.tokens:,} tokens of training{', in about ' if times else ''}{' and '.join(times)}. That "
        "leaves out embedding, scoring, translating and failed attempts."
    )
    yield from (Text(f"Basis for the {each.what}: {each.basis}.") for each in preview.training if each.tokens)
    if preview.budget:
        left = preview.budget - preview.spent_device_hours
        short = ""
        if left < preview.device_hours:
            short = ", which is too little" if left < preview.least_device_hours else ", which may be too little"
        yield Text(f"The budget has {left:,.1f} device-hours left{short}.")
