"""Plans the choice of the documents that serve the search's tasks, as one more group beside the clusters.

A step chooses from a bounded amount of text. Of a larger pool it sees a sample, and leaves a scorer that all shards
then apply side by side. What they keep is chosen from in the same way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mixclimb.api.corpus_findings import FocusSet
from mixclimb.api.resources import RoundSpec
from mixclimb.api.search import focus_name
from mixclimb.errors import BadInputError
from mixclimb.focus.sizes import EXCERPT_BYTES, SAMPLE_BYTES, USUAL_BYTES_PER_TOKEN
from mixclimb.mixture.quotas import split_rows
from mixclimb.plan.census import CountedGroups, plan_census
from mixclimb.plan.inputs import ScannedInputs
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.setup import Feed, FocusSource
from mixclimb.steps.base import Done
from mixclimb.steps.focus import POSITIONS, RATINGS, SCORER, TEXTS, Candidates, Collect, Cover, Covered, Cut, Kept, Rate
from mixclimb.steps.refs import Artifact, Grouping, shard_file

# A set is a tenth larger than its run, since not all of an estimate of its tokens can be counted on.
_MARGIN = 1.1
# The first scorer keeps this many times the set. The second, fitted on those, keeps enough to drop near-copies from.
_FIRST_KEPT, _SECOND_KEPT = 4, 2
# A sample says little about a score that fewer of its documents reach.
_LEAST_KEPT_SHARE = 0.01


@dataclass(frozen=True)
class Focused:
    """The pool with the chosen documents moved from their clusters to a last group."""

    censuses: list[CountedGroups]
    """The groups in each model's tokens."""
    found: FocusSet

    def feed(self, whole: Feed, model: int) -> Feed:
        """Adds the chosen documents to a model's feed."""
        source = FocusSource(clusters=whole.stock, shares=list(self.found.clusters.values()))
        rows = [*whole.deck_rows, whole.deck_rows[-1]]
        return whole.model_copy(update={"stock": self.censuses[model].supply, "deck_rows": rows, "focus": source})


class _Selection(NamedTuple):
    positions: list[Artifact | None] | None
    """For each shard, the documents that are left. None is all of them."""
    documents: int
    bytes: list[int]


def plan_focus(
    plan: Plan, spec: RoundSpec, scanned: ScannedInputs, clusters: list[CountedGroups], tokenizers: list[Artifact]
) -> Focused | None:
    """Plans the choice, and counts the groups. The set is measured in the last model's tokens, as the export is."""
    assert spec.focus is not None
    assert spec.search is not None
    assert spec.evaluation is not None
    whole = clusters[-1].supply
    tokens = split_rows(spec.focus.tokens, spec.general.share if spec.general else 0.0)[0]
    closed = [at for at, name in enumerate(whole.names) if spec.search.limits_of(name)[1] == 0]
    _require(tokens, sum(count for at, count in enumerate(whole.assured_tokens) if at not in closed))
    size = math.ceil(tokens * _MARGIN)
    documents = sum(group.documents for at, group in enumerate(clusters[-1].groups) if at not in closed)
    chooser = _Chooser(plan, scanned, whole.grouping, closed, spec.evaluation.overlap_words, size, tokenizers[-1])
    if (chosen := chooser.plan_choice(documents)) is None:
        return None

    names = [*whole.names, focus_name(whole.names)]
    grouping = whole.grouping.model_copy(update={"groups": len(names), "chosen": chosen.positions})
    domains = scanned.pool.domains
    censuses = every(plan_census(plan, grouping, names, each, spec.seed, domains, "focus") for each in tokenizers)
    if censuses is None:
        return None
    _require(tokens, censuses[-1].supply.assured_tokens[-1])
    origins = {name: count / sum(chosen.bytes) for name, count in zip(whole.names, chosen.bytes, strict=True)}
    return Focused(censuses, FocusSet(group=censuses[0].groups[-1], clusters=origins))


def _require(tokens: int, supply: int) -> None:
    if tokens > supply:
        raise BadInputError(
            f"spec.focus.tokens needs {tokens:,} tokens of the pool to be chosen, "
            f"but only {supply:,} can be counted on; lower it or add data"
        )


@dataclass(frozen=True)
class _Chooser:
    plan: Plan
    scanned: ScannedInputs
    clusters: Grouping
    closed: list[int]
    overlap_words: int
    tokens: int
    tokenizer: Artifact

    def plan_choice(self, documents: int) -> _Selection | None:
        """Plans the choice among the open clusters, which have this many documents."""
        pool, budget = self.scanned.pool.account, round(self.tokens * USUAL_BYTES_PER_TOKEN)
        everything = _Selection(None, documents, [pool.bytes * documents // pool.documents])
        if _sample_rate(everything) == 1:
            return self._plan_from_all(everything, None)
        keep = max(_FIRST_KEPT * budget, _SECOND_KEPT * SAMPLE_BYTES, round(_LEAST_KEPT_SHARE * sum(everything.bytes)))
        if (first := self._plan_rating(everything, None, keep)) is None:
            return None
        cover, rated = first
        if _FIRST_KEPT * budget <= SAMPLE_BYTES:
            shortlist = self._plan_cut(rated, SAMPLE_BYTES, by_excerpts=True)
            return self._plan_from_all(shortlist, cover.file(SCORER)) if shortlist else None
        if _sample_rate(left := self._left_by(rated)) == 1:
            return self._plan_from_all(left, cover.file(SCORER))
        size = round(self.tokens * cover.results.bytes_per_token)
        if (second := self._plan_rating(left, cover.file(SCORER), _SECOND_KEPT * size)) is None:
            return None
        cover, rated = second
        return self._plan_cut(rated, round(self.tokens * cover.results.bytes_per_token), by_excerpts=False)

    def _plan_from_all(self, among: _Selection, earlier: Artifact | None) -> _Selection | None:
        done = self._plan_cover(among, 1.0, earlier, self.tokens, keep_bytes=0)
        return self._selection([done], [done.results.kept]) if done else None

    def _plan_rating(
        self, among: _Selection, earlier: Artifact | None, keep_bytes: int
    ) -> tuple[Done[Covered], list[Done[Kept]]] | None:
        """Fits a scorer on a sample of the documents, and has them all scored by it."""
        rate = _sample_rate(among)
        # The sample's share of a small set would be a handful of documents.
        tokens = max(self.tokens * rate, min(self.tokens, SAMPLE_BYTES / USUAL_BYTES_PER_TOKEN / 20))
        if (cover := self._plan_cover(among, rate, earlier, math.ceil(tokens), keep_bytes)) is None:
            return None
        scorer, least = cover.file(SCORER), cover.results.least_score
        steps = (Rate(candidates=each, scorer=scorer, least_score=least) for each in self._bundles(among))
        rated = every(self.plan.need(step, "focus") for step in steps)
        return None if rated is None else (cover, rated)

    def _plan_cover(
        self, among: _Selection, rate: float, earlier: Artifact | None, tokens: int, keep_bytes: int
    ) -> Done[Covered] | None:
        samples = every(self.plan.need(Collect(candidates=each, rate=rate), "focus") for each in self._bundles(among))
        if samples is None:
            return None
        tasks = self.scanned.tasks_for("search")
        step = Cover(
            samples=[done.file(TEXTS) for done in samples],
            rate=rate,
            clusters=self.clusters.groups,
            examples=[task.examples for task in tasks],
            weights=[task.scale.weight for task in tasks],
            earlier=earlier,
            tokens=tokens,
            tokenizer=self.tokenizer,
            keep_bytes=keep_bytes,
        )
        return self.plan.need(step, "focus")

    def _plan_cut(self, rated: list[Done[Kept]], size: int, *, by_excerpts: bool) -> _Selection | None:
        ratings = [done.file(RATINGS) for done in rated]
        done = self.plan.need(
            Cut(ratings=ratings, clusters=self.clusters.groups, bytes=size, by_excerpts=by_excerpts), "focus"
        )
        return self._left_by([done]) if done else None

    def _left_by(self, steps: list[Done[Kept]]) -> _Selection:
        return self._selection(steps, [done.results for done in steps])

    def _selection(self, steps: Sequence[Done[Any]], counts: list[Kept]) -> _Selection:
        files = {name: done.file(name) for done in steps for name in done.manifest.files}
        positions = [files.get(shard_file(number, POSITIONS)) for number in range(len(self.clusters.corpus.shards))]
        sizes = [sum(column) for column in zip(*(kept.bytes for kept in counts), strict=True)]
        return _Selection(positions, sum(kept.documents for kept in counts), sizes)

    def _bundles(self, among: _Selection) -> list[Candidates]:
        """Divides the documents as the pool was scanned, and leaves out the shards that have none."""
        bundles, first = [], 0
        for bundle in self.scanned.pool.shard_bundles:
            span = slice(first, first + len(bundle))
            positions = None if among.positions is None else among.positions[span]
            if positions is None or any(positions):
                candidates = Candidates(
                    clusters=self.clusters.of_shards(span),
                    first_shard=first,
                    closed=self.closed,
                    examples=self.scanned.protected,
                    overlap_words=self.overlap_words,
                    positions=positions,
                )
                bundles.append(candidates)
            first = span.stop
        return bundles


def _sample_rate(among: _Selection) -> float:
    return min(1.0, SAMPLE_BYTES / min(sum(among.bytes), among.documents * EXCERPT_BYTES))
