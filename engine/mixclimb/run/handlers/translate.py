"""The steps that run a translator."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.api.translation_findings import SideBySide
from mixclimb.corpus.order import priorities, shuffled
from mixclimb.environment import TRANSLATOR_KEY_VARIABLE
from mixclimb.errors import StoppedError, UnavailableError, blaming
from mixclimb.run.runtime.corpus import texts_of
from mixclimb.run.runtime.earlier import finished_documents
from mixclimb.run.runtime.journal import Journal
from mixclimb.run.runtime.served import OtherWeightsError, WeightsRecord
from mixclimb.run.runtime.share import ShareDocument, ShareReader
from mixclimb.run.runtime.subprocesses import noticing_sigterm
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps import translate as steps
from mixclimb.steps.base import NoResults
from mixclimb.steps.refs import HubModel
from mixclimb.steps.translate import Calibrate, Method, Quantise, Remember, Translate, Translated
from mixclimb.translate import pilot
from mixclimb.translate.calibration import Calibration, Prompting
from mixclimb.translate.checks import Checks
from mixclimb.translate.conversion import convert
from mixclimb.translate.models import TranslationModel
from mixclimb.translate.splits import BUCKETS, ENTRY
from mixclimb.translate.watch import HealthMonitor

_TEXTS = pa.schema([("text", pa.large_string()), ("log_probability", pa.float32())])
_MODEL_FILES = ["*.json", "*.spm", "*.model", "*.txt"]
_READ_AHEAD, _PILOT_WINDOW = 64, 20_000
_SAMPLES, _SAMPLE_CHARACTERS = 4, 500
_TICK_SECONDS = 0.2

_Confirm = Callable[[bool], Awaitable[None]]
"""A check of a server's weights. Its argument says whether to wait for a server that is down."""


def quantise(step: Quantise, workspace: Workspace) -> Prompting:
    from huggingface_hub import snapshot_download

    if isinstance(model := step.model, HubModel):
        # A repository often has its weights in several formats.
        download = partial(snapshot_download, model.name, revision=model.revision)
        folder = Path(download(allow_patterns=[*_MODEL_FILES, "model*.safetensors"]))
        if not any(folder.glob("*.safetensors")):
            download(allow_patterns=["pytorch_model*.bin"])
    else:
        folder = workspace.fetch_folder(model)
    with blaming("translator.model"):
        return convert(folder, step.languages, workspace.output(steps.MODEL))


def remember(step: Remember, workspace: Workspace) -> NoResults:
    seen = step.sighting
    WeightsRecord(workspace.store, seen.use, seen.endpoint).confirm(seen.weights, seen.in_keys)
    return NoResults()


def calibrate(step: Calibrate, workspace: Workspace) -> Calibration:
    method, texts = step.method, list[str]()
    for shard in step.shards:
        window = min(shard.documents, _PILOT_WINDOW)
        drawn = set(shuffled(np.arange(window), 0)[: pilot.PILOT_DOCUMENTS // len(step.shards)].tolist())
        opening = islice(texts_of(workspace, shard, method.reading), window)
        texts += [text[: pilot.OPENING_CHARACTERS] for position, text in enumerate(opening) if position in drawn]

    async def run() -> Calibration:
        async with _opened(method, None, workspace) as (model, confirm_weights):
            calibration = await pilot.calibrate(texts, model, method.languages, method.chunking)
            await confirm_weights(True)
            return calibration

    return asyncio.run(run())


def translate(step: Translate, workspace: Workspace) -> Translated:
    corpus = ShareReader(workspace, step.share, step.method.reading)
    folders = {number: step.journal_of(step.share.shards[number].shard) for number in corpus.positions}
    with closing(Journal(workspace.store, folders, workspace.temporary())) as journal:
        earlier = workspace.store.manifest(step.earlier)
        is_only_renamed = bool(earlier and step.names)
        if not is_only_renamed:
            for number, positions in corpus.positions.items():
                journal.read(number, positions)
        for place, translated in finished_documents(step.done(earlier), corpus, workspace) if earlier else ():
            if journal.get(place) is None:
                journal.keep(place, translated, checked=is_only_renamed)
        if not is_only_renamed:
            asyncio.run(_fill(step, corpus, journal, workspace))
        return _write(step, corpus, journal, workspace)


@asynccontextmanager
async def _opened(
    method: Method, density: float | None, workspace: Workspace
) -> AsyncIterator[tuple[TranslationModel, _Confirm]]:
    """Gives the model, and a check that it still has the weights that were planned for."""
    if isinstance(model := method.model, steps.SentenceModelRef):
        from mixclimb.translate.sentences import SentenceModel

        workspace.device = "cuda" if model.accelerator else "cpu"
        folder = workspace.fetch_folder(model.files)
        yield SentenceModel(folder, model.prompting, model.beams, accelerator=model.accelerator), _pinned_by_content
        return
    from mixclimb.translate.chat import USUAL_TOKENS_PER_BYTE, ChatModel
    from mixclimb.translate.server import connect

    record = WeightsRecord(workspace.store, model.use(method.languages), str(model.server.endpoint))
    async with connect(model.server, model.name, TRANSLATOR_KEY_VARIABLE, model.options) as server:

        async def confirm(patiently: bool) -> None:
            try:
                weights = await (server.weights_when_it_answers() if patiently else server.weights())
            except UnavailableError:
                # A server that has never named its weights would not have said more.
                if not record.last:
                    return
                raise
            await asyncio.to_thread(record.confirm, weights, model.weights)

        density = density or USUAL_TOKENS_PER_BYTE
        yield ChatModel(server, method.languages, model.instructions, model.server, density), confirm


async def _pinned_by_content(patiently: bool) -> None:
    """Stands for the check of a model in this process, whose files are in the key."""


async def _fill(step: Translate, corpus: ShareReader, journal: Journal, workspace: Workspace) -> None:
    """Translates what the journal lacks. However it ends, what has passed is journalled."""
    method, calibration, started, tokens = step.method, step.calibration, time.monotonic(), 0
    async with _opened(method, calibration.tokens_per_byte, workspace) as (model, confirm_weights):
        checks = Checks(method.languages, calibration.ratio)
        watch = HealthMonitor(model, checks, method.chunking, calibration, step.max_quarantined_share, len(corpus))
        documents, ready, reading = corpus.documents(), list[ShareDocument](), asyncio.Lock()

        async def next_document() -> ShareDocument | None:
            async with reading:
                if not ready:
                    ready.extend(reversed(await asyncio.to_thread(lambda: list(islice(documents, _READ_AHEAD)))))
                return ready.pop() if ready else None

        async def work() -> None:
            nonlocal tokens
            while found := await next_document():
                place = (found.number, found.position)
                earlier = journal.get(place, checked=False)
                if earlier and watch.translator.would_keep(found.document.text, earlier):
                    journal.keep(place, earlier)
                if known := journal.get(place):
                    watch.note(known.reason, judge=False)
                    # Checking a long journal must not hold up the progress, or the answer to a signal.
                    await asyncio.sleep(0)
                    continue
                translated = await watch.translate(found.document.text, journal.accepted(place))
                journal.add(place, translated)
                tokens += translated.tokens

        pages = dict[str, bytes]()

        async def write(*, with_quarantined: bool, patiently: bool = False) -> None:
            """Writes the journal's new pages, once the server has said that it still has the same weights."""
            pages.update(journal.new_pages(with_quarantined=with_quarantined))
            if pages:
                await confirm_weights(patiently)
            for uri in list(pages):
                await asyncio.to_thread(workspace.store.files.write, uri, pages[uri])
                del pages[uri]

        workers = {asyncio.create_task(work()) for _ in range(min(model.abilities.documents, len(corpus)))}
        try:
            with noticing_sigterm() as told:
                while workers:
                    ended, _ = await asyncio.wait(workers, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_EXCEPTION)
                    for worker in ended:
                        worker.result()
                    workers -= ended
                    if workers and told.is_set():
                        raise StoppedError(f"it was told to stop, and will go on after {watch.done:,} documents")
                    if journal.is_due:
                        with suppress(UnavailableError):
                            await write(with_quarantined=watch.quarantine_is_final)
                    workspace.progress(
                        watch.done / len(corpus),
                        documents=watch.done,
                        quarantined=watch.reasons.total(),
                        tokens_per_second=tokens / (time.monotonic() - started),
                    )
        except BaseException as error:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            # Behind one address there may be replicas with either weights, so a second answer proves nothing.
            if not isinstance(error, OtherWeightsError):
                with suppress(UnavailableError):
                    await write(with_quarantined=False)
            raise
        await write(with_quarantined=True, patiently=True)


def _write(step: Translate, corpus: ShareReader, journal: Journal, workspace: Workspace) -> Translated:
    entries, reasons, samples = np.zeros(len(corpus), ENTRY), Counter[str](), list[SideBySide]()
    shown = set(shuffled(np.arange(len(corpus)), 0)[:_SAMPLES].tolist())

    def rows() -> Iterator[dict[str, object]]:
        for at, found in enumerate(corpus.documents()):
            translated, source = journal.get((found.number, found.position)), found.document.text
            assert translated is not None
            reason, text = translated.reason, translated.text
            entries[at] = BUCKETS.index(translated.bucket), bool(reason), len(source), len(text), translated.tokens, 0
            if reason:
                reasons.update([reason])
                record = {"id": found.id, "reason": reason, "passage": translated.failed_on, "reply": text}
                origin = {"file": found.file.name, "row": found.document.number, "text": source}
                quarantine.write(json.dumps(record | origin) + "\n")
            if (reason and reasons.total() <= _SAMPLES) or (not reason and at in shown):
                left, right = (translated.failed_on or source)[:_SAMPLE_CHARACTERS], text[:_SAMPLE_CHARACTERS]
                samples.append(SideBySide(id=found.id, source=left, translation=right, reason=reason))
            yield {"text": "" if reason else text, "log_probability": translated.log_probability}

    with (
        workspace.output(steps.QUARANTINE).open("w", encoding="ascii") as quarantine,
        pq.ParquetWriter(workspace.output(steps.TEXTS), _TEXTS, compression="zstd") as writer,
    ):
        remaining = rows()
        while batch := list(islice(remaining, 1024)):
            writer.write_table(pa.Table.from_pylist(batch, _TEXTS))
    lots = [
        priorities(np.asarray(span), int(step.share.shards[number].shard.sha256[:15], 16))
        for number, span in corpus.positions.items()
    ]
    entries["lot"] = np.concatenate(lots) if lots else []
    np.save(workspace.output(steps.ENTRIES), entries)
    return Translated(documents=len(corpus), reasons=reasons, samples=samples, names=step.share.names)
