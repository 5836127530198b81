"""The steps that find the documents of an export, and count their tokens."""

import math

import numpy as np

from mixclimb.errors import BadInputError
from mixclimb.export import picks
from mixclimb.export.picks import NEAR, TOO_FAR, Cut, Demand, Rows
from mixclimb.run.runtime.spans import StoredTokens, check_room, ranked
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.picks import CANDIDATES, TOTALS, Gauge, Gauged, Offer, Pick, Picked, Tokenise, Tokenised
from mixclimb.store.traffic import REQUESTS_AT_ONCE, in_parallel

# Tokens are written in batches, and a batch can end in a whole book.
_BATCH_BYTES = 150_000_000


def gauge(step: Gauge, workspace: Workspace) -> Gauged:
    sizes, wanted, shards = [], [], len(step.span.grouping.corpus.shards)
    for documents in ranked(step.span, step.seed, workspace):
        candidates = picks.within(documents, step.depths)
        sizes.append(int(documents["size"].sum(dtype=np.int64)))
        wanted.append(round((candidates["size"] * np.array(step.passes)[candidates["group"]]).sum()))
        workspace.progress(len(sizes) / shards)
    return Gauged(sizes=sizes, wanted=wanted)


def tokenise(step: Tokenise, workspace: Workspace) -> Tokenised:
    found, later = [], []
    for documents in ranked(step.span, step.seed, workspace):
        found.append(picks.within(documents, step.depths))
        later.append(picks.beyond(documents, step.depths))
    if step.depths.rooms:
        found.append(picks.worth_counting(np.concatenate(later), step.depths.rooms))
    candidates = np.concatenate(found)
    candidates = candidates[np.argsort(candidates["position"])]
    positions, done = np.ascontiguousarray(candidates["position"]), 0
    check_room(
        step.span, workspace, min(_BATCH_BYTES, 4 * candidates["size"].sum(dtype=np.int64)) + 3 * candidates.nbytes
    )
    for batch in StoredTokens(workspace, step.span, step.tokenizer).of(candidates, with_ids=False):
        candidates["tokens"][np.searchsorted(positions, batch.positions)] = batch.lengths + 1
        workspace.progress((done := done + len(batch.positions)) / len(candidates))
    np.save(workspace.output(CANDIDATES), candidates)
    np.save(workspace.output(TOTALS), picks.totals_of(candidates))
    return Tokenised(candidates=len(candidates))


def pick(step: Pick, workspace: Workspace) -> Picked:
    offers = step.offers
    totals = [_totals(offer, workspace) for offer in offers]
    groups = [list(zip(own, of.demands, of.depths.ranks, strict=True)) for own, of in zip(totals, offers, strict=True)]
    shortfalls = [[_shortfall(*group) for group in corpus] for corpus in groups]
    if max(map(max, shortfalls)) > 1:
        return Picked(shortfalls=shortfalls)
    cuts = [
        [
            picks.fill_quota(own[own["rank"] <= depth], demand, whole=depth >= 1, repeats=not step.trainer_repeats)
            for own, demand, depth in corpus
        ]
        for corpus in groups
    ]
    # Documents are passed over only if need be, since that favours short ones. A blend keeps the weights in any case.
    if step.by_cluster or _largest_gap(offers, cuts)[0] <= NEAR:
        return Picked(cuts=cuts)
    pairs = [list(zip(corpus, own, strict=True)) for corpus, own in zip(groups, cuts, strict=True)]
    rooms = [[_room(*group, cut) for group, cut in corpus] for corpus in pairs]
    if any(map(any, rooms)) and not offers[0].depths.rooms:
        return Picked(rooms=rooms)
    fitted = [
        [picks.fit_quota(own, cut, demand.tokens) if demand.max_epochs else cut for (own, demand, _), cut in corpus]
        for corpus in pairs
    ]
    nearest = min(cuts, fitted, key=lambda each: _largest_gap(offers, each)[0])
    gap, furthest = _largest_gap(offers, nearest)
    if gap > TOO_FAR:
        trained = [(own, demand) for corpus in groups for own, demand, _ in corpus if demand.max_epochs]
        budget = sum(demand.tokens for _, demand in trained)
        longest = sum((own["tokens"] / own["documents"]).max(initial=0) for own, _ in trained)
        raise BadInputError(
            f"spec.export.tokens: the documents are too long to keep the weights in {budget:,} tokens, where the share "
            f"of {furthest} would be off by {100 * gap:.0f} percentage points; raise it to about "
            f"{math.ceil(longest / TOO_FAR):,}, or split the documents"
        )
    return Picked(cuts=nearest)


def _totals(offer: Offer, workspace: Workspace) -> list[Rows]:
    """Adds up the totals of a corpus's spans, and returns those of each group."""
    totals: Rows = np.zeros(0, picks.TOTAL)
    for start in range(0, len(offer.totals), REQUESTS_AT_ONCE):
        more = in_parallel(workspace.array, offer.totals[start : start + REQUESTS_AT_ONCE])
        totals = picks.totals_of(np.concatenate([totals, *more]))
        workspace.progress(start / len(offer.totals))
    return picks.by_group(totals, len(offer.demands))


def _shortfall(totals: Rows, demand: Demand, depth: float) -> float:
    return picks.shortfall(totals[totals["rank"] <= depth], demand) if depth < 1 else 0.0


def _room(totals: Rows, demand: Demand, depth: float, cut: Cut) -> float:
    """Returns the bytes that a group lacks without its last document, if it has documents that are not yet counted."""
    if depth >= 1 or not demand.max_epochs or not demand.tokens:
        return 0.0
    return float(picks.room_left(totals, cut, demand.tokens)[1] * totals["size"].sum() / totals["tokens"].sum())


def _largest_gap(offers: list[Offer], cuts: list[list[Cut]]) -> tuple[float, str]:
    """Finds the group furthest from its share, either of the whole or, as the weights are given, of the pool."""
    corpora = [
        [(demand, cut) for demand, cut in zip(offer.demands, own, strict=True) if demand.max_epochs]
        for offer, own in zip(offers, cuts, strict=True)
    ]
    gaps = []
    for among in ([group for corpus in corpora for group in corpus], corpora[0]):
        gap, number = picks.largest_gap([cut.tokens for _, cut in among], [demand.tokens for demand, _ in among])
        gaps.append((gap, among[number][0].name))
    return max(gaps)
