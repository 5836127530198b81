"""The steps that label and score a translation."""

import asyncio
import json
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mixclimb.api.translation_findings import QualityFit
from mixclimb.corpus.rows import write_json_rows
from mixclimb.environment import JUDGE_KEY_VARIABLE
from mixclimb.errors import RunError, blaming
from mixclimb.run.resolve.installations import comet_python
from mixclimb.run.runtime.disk import check_disk
from mixclimb.run.runtime.labels import read_labels
from mixclimb.run.runtime.served import WeightsRecord
from mixclimb.run.runtime.share import ShareReader, room_to_read, translations
from mixclimb.run.runtime.subprocesses import run_program
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps import filter as steps
from mixclimb.steps.base import NoResults
from mixclimb.steps.filter import Gather, Grade, Imitate, JudgeRef, Score, Shortlist
from mixclimb.steps.refs import Artifact
from mixclimb.translate import labellers, splits

_SCORED_AT_ONCE = 1024


def shortlist(step: Shortlist, workspace: Workspace) -> NoResults:
    check_disk(workspace, room_to_read(workspace, step.part), "drawing the pilot", "one shard's text")
    entries, corpus = workspace.array(step.part.entries), ShareReader(workspace, step.part.share, step.part.reading)
    labels = read_labels(step.labelled, workspace)
    if step.labelled:
        entries["quarantined"] |= np.array([found.id not in labels for found in corpus.documents()], bool)
    _, clusters = np.unique(np.fromiter(corpus.clusters(step.clusters), object), return_inverse=True)
    chosen = set(splits.stratified(entries, clusters, step.count).tolist())
    rows = (
        {
            "id": found.id,
            "source": found.document.text,
            "translation": text,
            "logProbability": confidence,
            "score": labels.get(found.id),
        }
        for at, (found, text, confidence) in enumerate(translations(workspace, step.part))
        if at in chosen
    )
    return _save_pilot(rows, workspace)


def gather(step: Gather, workspace: Workspace) -> NoResults:
    return _save_pilot(_pilot_rows(step.pilots, workspace), workspace)


def grade(step: Grade, workspace: Workspace) -> NoResults:
    rows = list(_pilot_rows(step.pilots, workspace))
    pairs = [(row["source"], row["translation"]) for row in rows]

    async def judged(judge: JudgeRef) -> list[float | None]:
        from mixclimb.translate.server import connect

        async with connect(judge.server, judge.name, JUDGE_KEY_VARIABLE, judge.options) as server:
            record = WeightsRecord(workspace.store, judge.use(step.languages), str(judge.server.endpoint))
            scores = await labellers.judge(server, step.languages, pairs)
            record.confirm(await server.weights_when_it_answers(), judge.weights)
            return scores

    by = step.labeller
    scores = _with_comet(by, step.accelerator, pairs, workspace) if isinstance(by, str) else asyncio.run(judged(by))
    return _save_pilot((row | {"score": score} for row, score in zip(rows, scores, strict=True)), workspace)


def imitate(step: Imitate, workspace: Workspace) -> QualityFit:
    from mixclimb.translate import quality

    features_of = quality.Features(step.language, step.with_source).of
    rows = (row for row in _pilot_rows(step.pilots, workspace) if row["score"] is not None)
    labelled = [(features_of(row["source"], row["translation"], row["logProbability"]), row["score"]) for row in rows]
    features, labels = np.array([each for each, _ in labelled]), np.array([each for _, each in labelled])
    with blaming("filter.labels"):
        fit = quality.held_out_fit(features, labels, step.seed)
    quality.train(features, labels, step.seed).save_model(workspace.output(steps.QUALITY_MODEL))
    return fit


def score(step: Score, workspace: Workspace) -> NoResults:
    from lightgbm import Booster

    from mixclimb.translate import quality

    check_disk(workspace, room_to_read(workspace, step.part), "scoring", "one shard's text")
    model = Booster(model_file=workspace.fetch(step.model))
    features_of = quality.Features(step.language, step.with_source).of
    rows = translations(workspace, step.part, ())
    features = (features_of(found.document.text, text, confidence) for found, text, confidence in rows)
    scores = [np.empty(0)]
    while batch := list(islice(features, _SCORED_AT_ONCE)):
        scores.append(quality.predict(model, np.array(batch)))
    np.save(workspace.output(steps.SCORES), np.concatenate(scores))
    return NoResults()


def _with_comet(model: str, accelerator: bool, pairs: list[labellers.Pair], workspace: Workspace) -> list[float | None]:
    passages = list(map(labellers.comet_passages, pairs))
    asked = workspace.temporary()
    asked.write_text(json.dumps([passage for each in passages for passage in each]))
    program, answer = Path(labellers.__file__).with_name("comet_program.py"), workspace.temporary()
    command = [comet_python(), "-I", str(program), model, str(int(accelerator)), str(asked), str(answer)]
    devices = {}
    if accelerator:
        from mixclimb.devices import only_these_devices  # It imports torch.

        devices = only_these_devices(1)
    run_program("COMET", command, workspace.scratch, devices, workspace.output("log.txt"), lambda line: None)
    scores = json.loads(answer.read_bytes())
    if len(scores) != sum(map(len, passages)) or not all(map(math.isfinite, scores)):
        raise RunError("COMET did not give a number for every passage")
    remaining = iter(scores)
    weights = [[1 + len(source) for source, _ in each] for each in passages]
    return [float(np.average(list(islice(remaining, len(each))), weights=each).clip(0, 1)) for each in weights]


def _pilot_rows(pilots: list[Artifact], workspace: Workspace) -> Iterator[dict[str, Any]]:
    for pilot in pilots:
        with workspace.borrow(pilot) as file:
            yield from map(json.loads, file)


def _save_pilot(rows: Iterable[dict[str, Any]], workspace: Workspace) -> NoResults:
    write_json_rows(rows, workspace.output(steps.PILOT))
    return NoResults()
