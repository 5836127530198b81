"""Divides an export into steps. The planner asks for them; the one step of a small export runs them itself.

    gauge > tokenise > pick > spread > collate > pack        or, for the format weights,        gauge > enrol

How the work is divided follows from the export's settings alone, so the number of workers changes no byte.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Protocol, TypeVar

from mixclimb.api.export_findings import Taken
from mixclimb.export import picks
from mixclimb.export.card import TABLE_FOLDER
from mixclimb.export.contents import ExportFile, Inventory
from mixclimb.export.formats import format_of, group_folder, row_groups_for
from mixclimb.export.picks import Cut, Demand, Depths
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.export import GROUP_COLUMN, Enrol, Export, Portion, Shipped
from mixclimb.steps.picks import CANDIDATES, TOTALS, Gauge, Offer, Pick, Span, Tokenise
from mixclimb.steps.refs import Artifact, Grouping
from mixclimb.steps.shuffle import DIRECTORY, PIECES, Collate, Pack, Packed, Spread, Spreading

T = TypeVar("T")

FEWEST_PART_TOKENS, _MOST_PART_TOKENS, _PIECE_TOKENS = 8_000_000, 256_000_000, 64_000
PART_BYTES, _PART_DOCUMENTS, _PART_SHARDS = 4_000_000_000, 4_000_000, 500
_FEWEST_SPANS = 8
# Each part of a shard reads it from its start, so a shard is divided further only if its parts would be too large.
_USUAL_PARTS_OF_A_SHARD = 8
# Documents fall into files by chance, and none may be left with too few.
_FEWEST_DOCUMENTS_IN_A_FILE = 64
_HELD_OUT_SHARE, _DOCUMENTS_AHEAD = 0.01, 10_000


class Need(Protocol):
    def __call__(self, steps: Sequence[Step[R]]) -> list[Done[R]] | None:
        """Returns the results of all the steps, or None if some have yet to run."""


def part_tokens_for(tokens: int) -> int:
    """Sizes the parts. Each sends a piece to every file, so a larger export needs larger parts for big pieces."""
    return min(max(FEWEST_PART_TOKENS, math.isqrt(tokens * _PIECE_TOKENS)), _MOST_PART_TOKENS)


def is_small(export: Export, source_bytes: int) -> bool:
    """Tells whether the whole export is no more work than one part of a larger one."""
    shards = [each.shard for portion in export.portions for each in portion.grouping.corpus.shards]
    tokens = sum(sum(portion.tokens) for portion in export.portions) if format_of(export.format).holds else 0
    documents = sum(shard.documents for shard in shards)
    loads = (tokens / export.part_tokens, source_bytes / PART_BYTES, documents / _PART_DOCUMENTS)
    return max(*loads, len(shards) / _PART_SHARDS) <= 1


def stem_of(name: str) -> str:
    """Returns what the names of a data file and of the index beside it have in common."""
    return name.partition(".")[0]


def bundles(items: Iterable[tuple[T, Sequence[float]]]) -> Iterator[list[T]]:
    """Groups consecutive items, so that in each group of several, each of their loads adds up to at most 1."""
    bundle, totals = list[T](), list[float]()
    for item, loads in items:
        totals = [load + total for load, total in zip(loads, totals or [0.0] * len(loads), strict=True)]
        if bundle and max(totals) > 1 + 1e-9:
            yield bundle
            bundle, totals = [], list(loads)
        bundle.append(item)
    if bundle:
        yield bundle


@dataclass(frozen=True)
class _Counted:
    """A span that has candidates."""

    corpus: int
    span: Span
    candidates: Artifact


@dataclass(frozen=True)
class ExportParts:
    export: Export
    need: Need
    remade: Mapping[str, int] = field(default_factory=dict)
    """By its stem, for each file that was found damaged, the last `remade` of the export at which it was."""

    def make(self) -> Shipped | None:
        """Asks for the steps that can run now. Once all have run, it returns what they made."""
        if format_of(self.export.format).holds is None:
            return self._enrol()
        picked = self._pick()
        return self._write(*picked) if picked else None

    def _pick(self) -> tuple[list[_Counted], list[list[Cut]]] | None:
        export, portions = self.export, self.export.portions
        demands = [self._demands(portion) for portion in portions]
        depths = list(map(_first_depths, portions, demands))
        while (spans := self._spans(depths)) is not None:
            steps = [
                Tokenise(span=span, seed=export.seed, depths=depths[corpus], tokenizer=export.tokenizer)
                for corpus, span in spans
            ]
            if (tokenised := self.need(steps)) is None:
                return None
            found = [(*span, done) for span, done in zip(spans, tokenised, strict=True) if done.results.candidates]
            offers = [
                Offer(demands=own, depths=depths[at], totals=[done.file(TOTALS) for of, _, done in found if of == at])
                for at, own in enumerate(demands)
            ]
            pick = Pick(offers=offers, by_cluster=export.by_cluster, trainer_repeats=export.trainer_repeats)
            if (picked := self.need([pick])) is None:
                return None
            results = picked[0].results
            if results.cuts:
                return [_Counted(corpus, span, done.file(CANDIDATES)) for corpus, span, done in found], results.cuts
            if results.shortfalls:
                depths = list(map(_deeper, portions, depths, results.shortfalls))
            else:
                depths = list(map(_looking_ahead, portions, depths, results.rooms))
        return None

    def _demands(self, portion: Portion) -> list[Demand]:
        total = sum(sum(each.tokens) for each in self.export.portions)
        row_groups = row_groups_for(self.export.ranks) if self.export.ranks else 0
        train = zip(portion.names, portion.tokens, strict=True)
        held_out = zip(portion.names, picks.held_out_quotas(portion.tokens, portion.focus_shares), strict=True)
        return [
            *(Demand(name=name, tokens=quota, max_epochs=portion.max_epochs) for name, quota in train),
            *(picks.validation_demand(name, quota, total, row_groups) for name, quota in held_out),
        ]

    def _spans(self, depths: list[Depths]) -> list[tuple[int, Span]] | None:
        """Divides each corpus into spans that have about as much to read and to tokenise, and gives their corpora."""
        portions, steps = self.export.portions, list[tuple[int, Gauge]]()
        for corpus, portion in enumerate(portions):
            quotas = zip(portion.tokens, portion.sizes, strict=True)
            passes = [max(1.0, quota / max(1, size.assured_tokens)) for quota, size in quotas]
            passes += [1.0] * len(passes)
            for span in _divided(portion.grouping, [()] * len(portion.files), None):
                steps.append((corpus, Gauge(span=span, seed=self.export.seed, depths=depths[corpus], passes=passes)))
        if (gauged := self.need([step for _, step in steps])) is None:
            return None
        spans, span_tokens = [], self._span_tokens
        for corpus, portion in enumerate(portions):
            own = [done.results for (of, _), done in zip(steps, gauged, strict=True) if of == corpus]
            sizes = [size for each in own for size in each.sizes]
            wanted = [size for each in own for size in each.wanted]
            parts_per_byte = sum(portion.tokens) / span_tokens / max(1.0, sum(wanted))
            loads = [(each * parts_per_byte, size / PART_BYTES) for each, size in zip(wanted, sizes, strict=True)]
            largest = _MOST_PART_TOKENS / span_tokens
            spans += [(corpus, span) for span in _divided(portion.grouping, loads, largest)]
        return spans

    @property
    def _span_tokens(self) -> float:
        """An export of only a few parts is read in smaller ones, so that workers end at about the same time."""
        tokens, part = sum(sum(portion.tokens) for portion in self.export.portions), self.export.part_tokens
        return part if tokens <= part else min(part, tokens / _FEWEST_SPANS)

    def _write(self, counted: list[_Counted], cuts: list[list[Cut]]) -> Shipped | None:
        export, portions = self.export, self.export.portions
        names = [name for portion in portions for name in portion.names]
        taken = [cut for portion, own in zip(portions, cuts, strict=True) for cut in own[: len(portion.names)]]
        files, targets = self._lay_out(names, taken)
        spreading = Spreading(
            format=export.format,
            seed=export.seed,
            files=len(files),
            labels=["cluster", GROUP_COLUMN] if export.focused else ["cluster"],
            tokenizer=export.tokenizer,
            end_token=export.end_token,
            compares_texts=export.has_copies,
        )
        firsts, spreads = [0, *accumulate(len(portion.names) for portion in portions)], []
        for each in counted:
            portion, first = portions[each.corpus], firsts[each.corpus]
            step = Spread(
                spreading=spreading,
                span=each.span,
                corpus=each.corpus,
                shard_names=_of_span(portion.files, each.span),
                names=portion.names,
                first_group=first,
                candidates=each.candidates,
                cuts=cuts[each.corpus],
                targets=targets[first : first + len(portion.names)],
            )
            spreads.append(step)
        if (spread := self.need(spreads)) is None:
            return None
        columns = list({done.results.columns.model_dump_json(): done.results.columns for done in spread}.values())
        paths = [done.file(PIECES).path for done in spread]
        if (collated := self.need([Collate(format=export.format, paths=paths, columns=columns)])) is None:
            return None
        directory, vocabulary = collated[0].file(DIRECTORY), spread[0].results.vocabulary
        pack = Pack(
            spreading=spreading,
            directory=directory,
            folder=export.folder,
            files={},
            ranks=export.ranks,
            vocabulary=vocabulary,
        )
        held_out = sum(cut.tokens for own in cuts for cut in own) - sum(cut.tokens for cut in taken)
        if (packed := self._pack(pack, files, held_out)) is None:
            return None
        listed = collated[0].results
        written = [file for each in packed for file in each.written]
        return Shipped(
            folder=pack.folder,
            files={name: copy for each in packed for name, copy in each.files.items()},
            taken=dict(zip(names, self._account(taken, packed), strict=True)),
            contents=Inventory(files=written, features=listed.features, columns_as_text=listed.columns_as_text),
        )

    def _lay_out(self, names: list[str], cuts: list[Cut]) -> tuple[list[ExportFile], list[tuple[int, int]]]:
        """Returns the training files and, for each group, the first of its files and their number."""
        export, kind, files = self.export, format_of(self.export.format), list[ExportFile]()
        fewest = _FEWEST_DOCUMENTS_IN_A_FILE * (export.ranks or 1)

        def add(own: list[Cut], group: str | None = None, folder: str | None = None) -> tuple[int, int]:
            tokens, documents, first = sum(cut.tokens for cut in own), sum(cut.documents for cut in own), len(files)
            count = min(math.ceil(tokens / export.part_tokens), max(1, documents // fewest))
            for number in range(count):
                name = kind.file_name("train", number, count, 0, folder)
                files.append(ExportFile(name=name, split="train", group=group, tokens=tokens // count))
            return first, count

        if export.by_cluster:
            return files, [add([cuts[at]], name, group_folder(at, name)) for at, name in enumerate(names)]
        return files, [add(cuts)] * len(names)

    def _pack(self, pack: Pack, files: list[ExportFile], held_out_tokens: int) -> list[Packed] | None:
        def packing(own: dict[int, ExportFile], without: list[str]) -> Pack:
            remade = max(self._remade(file.name) for file in own.values())
            return pack.changed(files=own, without=without, remade=remade)

        loads = (((at, file), [file.tokens / self.export.part_tokens]) for at, file in enumerate(files))
        steps = [packing(dict(bundle), []) for bundle in bundles(loads)]
        name = format_of(self.export.format).file_name("validation", 0, 1, len(files))
        validation = {len(files): ExportFile(name=name, split="validation", tokens=held_out_tokens)}
        without: list[str] = []
        # Where copies are kept, one with other spacing can be held out while another is trained on.
        if self.export.has_copies:
            if (trained := self.need(steps)) is None:
                return None
            without = sorted(each for done in trained for each in done.results.trained_on)
        packed = self.need([*steps, packing(validation, without)])
        return [done.results for done in packed] if packed else None

    def _remade(self, name: str) -> int:
        return self.remade.get(stem_of(name), 0)

    def _account(self, cuts: list[Cut], packed: list[Packed]) -> Iterator[Taken]:
        distinct = sum((Counter(each.distinct) for each in packed), Counter[int]())
        groups = (each for portion in self.export.portions for each in zip(portion.tokens, portion.sizes, strict=True))
        for number, (cut, (quota, size)) in enumerate(zip(cuts, groups, strict=True)):
            read = quota if self.export.trainer_repeats else cut.tokens
            yield Taken(
                wanted=quota,
                tokens=cut.tokens,
                documents=cut.documents,
                distinct_documents=distinct[number] if self.export.has_copies else cut.distinct_documents,
                passes=read / (cut.supply or max(size.tokens, cut.tokens, 1)),
            )

    def _enrol(self) -> Shipped | None:
        portions, folder = self.export.portions, self.export.folder
        nothing = [_depths(portion, [0.0] * 2 * len(portion.names)) for portion in portions]
        if (spans := self._spans(nothing)) is None:
            return None
        steps = []
        for number, (corpus, span) in enumerate(spans):
            portion, name = portions[corpus], f"{TABLE_FOLDER}/part-{number:05}-of-{len(spans):05}.parquet"
            places = {"shard_names": _of_span(portion.files, span), "uris": _of_span(portion.uris, span)}
            steps.append(
                Enrol(span=span, names=portion.names, folder=folder, name=name, remade=self._remade(name), **places)
            )
        if (enrolled := self.need(steps)) is None:
            return None
        taken, sources = {}, {}
        for corpus, portion in enumerate(portions):
            own = [done.results for (of, _), done in zip(spans, enrolled, strict=True) if of == corpus]
            for group, (name, quota, size) in enumerate(zip(portion.names, portion.tokens, portion.sizes, strict=True)):
                usable, whole = sum(each.trainable_bytes[group] for each in own), sum(each.bytes[group] for each in own)
                tokens, count = round(size.tokens * usable / max(1, whole)), sum(each.documents[group] for each in own)
                passes = quota / max(1, tokens)
                taken[name] = Taken(
                    wanted=quota, tokens=tokens, documents=count, distinct_documents=count, passes=passes
                )
                sources[name] = list(dict.fromkeys(path for each in own for path in each.paths[group]))
        files = {name: copy for done in enrolled for name, copy in done.results.files.items()}
        return Shipped(folder=folder, files=files, taken=taken, contents=Inventory(sources=sources))


def _documents(portion: Portion) -> list[float]:
    """Estimates the documents of each group, and then those that each holds out."""
    return [max(1, size.documents) * share for share in (1.0, _HELD_OUT_SHARE) for size in portion.sizes]


def _depths(portion: Portion, ranks: list[float]) -> Depths:
    rounded = [rank * count >= picks.ROUNDED_FROM for rank, count in zip(ranks, _documents(portion), strict=True)]
    return Depths(ranks=ranks, rounded=rounded)


def _first_depths(portion: Portion, demands: list[Demand]) -> Depths:
    # The validation part is small, so it costs little to count twice as much of it as seems needed.
    supplies = [max(1, size.assured_tokens) * share for share in (1.0, _HELD_OUT_SHARE / 2) for size in portion.sizes]
    groups = zip(demands, supplies, _documents(portion), strict=True)
    ranks = [picks.with_margin(max(of.tokens / supply, of.documents / count), count) for of, supply, count in groups]
    return _depths(portion, ranks)


def _deeper(portion: Portion, depths: Depths, shortfalls: list[float]) -> Depths:
    groups = zip(depths.ranks, shortfalls, _documents(portion), strict=True)
    ranks = [picks.with_margin(1.02 * rank * times, count) if times > 1 else rank for rank, times, count in groups]
    return _depths(portion, ranks)


def _looking_ahead(portion: Portion, depths: Depths, rooms: list[float]) -> Depths:
    groups = zip(depths.ranks, rooms, _documents(portion), strict=True)
    further = [rank + _DOCUMENTS_AHEAD / count if room else rank for rank, room, count in groups]
    return depths.model_copy(update={"further": further, "rooms": rooms})


def _divided(grouping: Grouping, loads: Sequence[Sequence[float]], largest: float | None) -> Iterator[Span]:
    """Divides a corpus into spans, given each shard's work as shares of what a step should do.

    With `largest`, which is the most work that a step can do, a shard that is too much for a step is divided too.
    """
    counts = [each.shard.documents for each in grouping.corpus.shards]
    loads = [[*own, count / _PART_DOCUMENTS, 1 / _PART_SHARDS] for own, count in zip(loads, counts, strict=True)]
    before = [0, *accumulate(counts)]
    for numbers in bundles(enumerate(loads)):
        low, high, parts = numbers[0], numbers[-1] + 1, 1
        if largest and len(numbers) == 1:
            usual = min(math.ceil(max(loads[low]) - 1e-9), _USUAL_PARTS_OF_A_SHARD)
            parts = min(max(usual, math.ceil(loads[low][0] / largest)), counts[low])
        own, count = grouping.of_shards(slice(low, high)), before[high] - before[low]
        for start, end in pairwise(count * part // parts for part in range(parts + 1)):
            yield Span(grouping=own, first_shard=low, before=before[low], total=before[-1], start=start, end=end)


def _of_span(of_each_shard: list[str], span: Span) -> list[str]:
    return of_each_shard[span.first_shard : span.first_shard + len(span.grouping.corpus.shards)]
