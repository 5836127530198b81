"""The steps that choose the documents which serve the search's tasks."""

from collections.abc import Iterator
from itertools import compress, tee
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.cluster.census import excerpt
from mixclimb.corpus import sampling
from mixclimb.corpus.duplicates import fingerprint
from mixclimb.corpus.overlap import ShortExamples
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import Example
from mixclimb.focus.choice import SOUND, Goal, Scorer, batches, choose, flaws_of, least_score
from mixclimb.focus.near_copies import BANDS
from mixclimb.focus.sizes import EXCERPT_BYTES, USUAL_BYTES_PER_TOKEN
from mixclimb.run.runtime.corpus import GroupedCorpus, load_columns, load_examples
from mixclimb.run.runtime.samples import positions_of, sample_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps import focus as steps
from mixclimb.steps.base import NoResults
from mixclimb.steps.focus import Candidates, Collect, Cover, Covered, Cut, HeldOutCounts, Kept, Rate, Withhold
from mixclimb.steps.refs import shard_file


class _Candidate(NamedTuple):
    draw: float
    """A number from 0 to 1 that follows from the text."""
    shard: int
    position: int
    size: int
    cluster: int
    allowed: bool
    """Whether it may be chosen, which it may not if it is held out or overlaps with a task."""


_CANDIDATE = np.dtype(list(zip(_Candidate._fields, ["<f8", "<u4", "<u4", "<u4", "<i4", "?"], strict=True)))
_RATING = np.dtype([*_CANDIDATE.descr, ("score", "<f4"), ("running_text", "?"), ("bands", "<u8", BANDS)])
Rows = np.ndarray[tuple[int, ...], np.dtype[np.void]]

_HELD_OUT_CHARACTERS = 1000


def collect(step: Collect, workspace: Workspace) -> NoResults:
    # Those that are not allowed stay in, so that what counts as usual in the pool does not depend on the tasks.
    sample = list(_candidates(step.candidates, workspace, step.rate))
    rows = np.array([row for row, _ in sample], _CANDIDATE)
    columns = {name: rows[name].copy() for name in _Candidate._fields}
    table = pa.table(columns | {"text": pa.array([text for _, text in sample], pa.string())})
    pq.write_table(table, workspace.output(steps.TEXTS), compression="zstd")
    return NoResults()


def cover(step: Cover, workspace: Workspace) -> Covered:
    rows, texts = _load_sample(step, workspace)
    if step.earlier:
        with workspace.borrow(step.earlier) as file:
            goal = Scorer.load(file).goal
    else:
        tasks = [[excerpt(each.solved()) for each in load_examples(workspace, file)] for file in step.examples]
        goal = Goal.of(tasks, step.weights, texts, step.rate)
    documents, sizes = goal.describe_all(texts, rows["draw"]), rows["size"]
    encoder = Encoder(workspace.fetch(step.tokenizer))

    def tokens_in(chosen: Integers) -> float:
        lengths = [len(tokens) for tokens in encoder.documents(texts[at] for at in chosen)]
        shares_read = [len(texts[at].encode()) for at in chosen] / sizes[chosen]
        return float((lengths / shares_read).sum())

    first_scores = goal.empty_set(step.tokens * USUAL_BYTES_PER_TOKEN).gains(documents.counts, documents.costs)
    flaws = flaws_of(documents.running_text, documents.bands, first_scores, rows["allowed"], rows["draw"])
    choice = choose(goal, documents, sizes, flaws, step.tokens, tokens_in)
    least = None
    if step.rate < 1:
        Scorer(goal, choice.coverage).save(workspace.output(steps.SCORER))
        scores, sound = choice.coverage.gains(documents.counts, documents.costs), flaws == SOUND
        least = least_score(scores[sound], sizes[sound], step.keep_bytes * step.rate)
    kept = _keep(rows[choice.rows], step.clusters, workspace)
    return Covered(kept=kept, bytes_per_token=choice.bytes_per_token, least_score=least)


def rate(step: Rate, workspace: Workspace) -> Kept:
    with workspace.borrow(step.scorer) as file:
        goal, coverage = Scorer.load(file)
    for_rows, for_texts = tee((row, text) for row, text in _candidates(step.candidates, workspace) if row.allowed)
    kept = [np.empty(0, _RATING)]
    for words in batches(text for _, text in for_texts):
        rows = np.array([(*next(for_rows)[0], 0, False, 0) for _ in range(words.count)], _RATING)
        documents = goal.describe(words, rows["draw"])
        rows["score"] = coverage.gains(documents.counts, documents.costs)
        rows["running_text"], rows["bands"] = documents.running_text, documents.bands
        if step.least_score is not None:
            rows = rows[rows["running_text"] & (rows["score"] >= step.least_score)]
        kept.append(rows)
    np.save(workspace.output(steps.RATINGS), ratings := np.concatenate(kept))
    return _keep(ratings, step.candidates.clusters.groups, workspace)


def cut(step: Cut, workspace: Workspace) -> Kept:
    # The bands are most of a rating, and are read from the disk one at a time.
    with (path := workspace.temporary()).open("wb") as file:
        for ratings in step.ratings:
            workspace.array(ratings).tofile(file)
    rows = np.memmap(path, _RATING, "r")
    flaws = flaws_of(rows["running_text"], rows["bands"], rows["score"], rows["allowed"], rows["draw"])
    order = np.lexsort([rows["draw"], -rows["score"], flaws])
    sizes = np.minimum(rows["size"], EXCERPT_BYTES) if step.by_excerpts else rows["size"]
    count = np.searchsorted(np.cumsum(sizes[order], dtype=np.int64), step.bytes) + 1
    return _keep(rows[list(_Candidate._fields)][np.sort(order[:count])], step.clusters, workspace)


def withhold(step: Withhold, workspace: Workspace) -> HeldOutCounts:
    _, samples, found = sample_of(GroupedCorpus(workspace, step.clusters), step.sampling, None, step.sampled)
    positions, texts = positions_of(samples), [text[:_HELD_OUT_CHARACTERS] for text, _ in found]
    for cluster, sample in enumerate(samples):
        examples = (Example(text=text) for text in compress(texts, np.isin(positions, sample["position"])))
        lines = "".join(example.model_dump_json(exclude_defaults=True) + "\n" for example in examples)
        workspace.output(shard_file(cluster, steps.HELD_OUT)).write_bytes(lines.encode())
    return HeldOutCounts(examples=[len(sample) for sample in samples])


def _candidates(candidates: Candidates, workspace: Workspace, rate: float = 1.0) -> Iterator[tuple[_Candidate, str]]:
    """Yields this share of the candidates, each with the part of its text that is looked at."""
    examples = (each.solved() for file in candidates.examples for each in load_examples(workspace, file))
    short = ShortExamples(examples, candidates.overlap_words)
    corpus = GroupedCorpus(workspace, candidates.clusters)
    for number, documents in enumerate(corpus.catalogue()):
        positions = np.arange(len(documents))
        if candidates.positions is not None:
            file = candidates.positions[number]
            positions = workspace.array(file) if file else positions[:0]
        positions = positions[~np.isin(documents["group"][positions], [-1, *candidates.closed])]
        kept, shard = documents[positions], candidates.first_shard + number
        texts = corpus.texts_at(np.ascontiguousarray(kept["position"]))
        for position, (size, cluster, use), text in zip(positions, kept[["size", "group", "use"]], texts, strict=True):
            if (draw := int.from_bytes(fingerprint(text)[:6]) / 2**48) < rate:
                allowed = use == sampling.TRAINABLE and not short.are_in(text)
                yield _Candidate(draw, shard, int(position), size, cluster, allowed), excerpt(text)


def _load_sample(step: Cover, workspace: Workspace) -> tuple[Rows, list[str]]:
    """Returns the sampled documents in the order of their draws, which is the same however the pool is laid out."""
    table = pa.concat_tables(load_columns(workspace, file) for file in step.samples).sort_by("draw")
    rows = np.zeros(len(table), _CANDIDATE)
    for name in _Candidate._fields:
        rows[name] = table[name].to_numpy()
    return rows, table["text"].to_pylist()


def _keep(rows: Rows, clusters: int, workspace: Workspace) -> Kept:
    """Writes the positions of these documents, in a file for each shard."""
    order = np.lexsort([rows["position"], rows["shard"]])
    shards, firsts = np.unique(rows["shard"][order], return_index=True)
    for shard, positions in zip(shards.tolist(), np.split(rows["position"][order], firsts)[1:], strict=True):
        np.save(workspace.output(shard_file(shard, steps.POSITIONS)), positions)
    sizes = np.bincount(rows["cluster"], rows["size"], clusters)
    return Kept(documents=len(rows), bytes=sizes.astype(np.int64).tolist())
