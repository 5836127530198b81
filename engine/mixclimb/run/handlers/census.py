"""The steps that count and describe groups of documents, from a sample of each."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from mixclimb.api.corpus_findings import Cluster
from mixclimb.arrays import Integers
from mixclimb.cluster.census import SAMPLE_BYTES, SAMPLE_DOCUMENTS, count_tokens, domain_shares, excerpt, stretches_of
from mixclimb.cluster.words import OPENING_CHARACTERS, WordTable, keywords, likeliest_groups, passages, places_on_a_map
from mixclimb.corpus import sampling
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.run.runtime.corpus import DOMAIN, GroupedCorpus, load_columns, load_examples
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.census import SAMPLES, Census, Counted, Kinship, TaskShares

# A column of URLs would otherwise be counted value by value.
_DOMAINS_COUNTED = 1000


class _Totals:
    def __init__(self, groups: int) -> None:
        self.documents, self.bytes, self.trainable_bytes, self.leaked = np.zeros((4, groups), np.int64)
        self.domains = [Counter[str]() for _ in range(groups)]
        """The bytes of each group, by domain."""

    def add(self, documents: sampling.Documents, domains: pa.ChunkedArray | None) -> None:
        grouped = documents[documents["group"] >= 0]
        sizes, uses = grouped["size"], grouped["use"]
        for total, amounts in (
            (self.documents, None),
            (self.bytes, sizes),
            (self.trainable_bytes, sizes * (uses == sampling.TRAINABLE)),
            (self.leaked, uses == sampling.LEAKED),
        ):
            total += np.bincount(grouped["group"], amounts, len(total)).astype(np.int64)
        if domains is None:
            return
        table = pa.table({"group": documents["group"].copy(), "domain": domains, "size": documents["size"].copy()})
        for row in table.group_by(["group", "domain"], use_threads=False).aggregate([("size", "sum")]).to_pylist():
            if row["group"] >= 0 and row["domain"]:
                self.domains[row["group"]][row["domain"]] += row["size_sum"]
        self.domains = [Counter(dict(counts.most_common(_DOMAINS_COUNTED))) for counts in self.domains]


def census(step: Census, workspace: Workspace) -> Counted:
    corpus, totals = GroupedCorpus(workspace, step.grouping), _Totals(len(step.names))

    def counted_shards() -> Iterator[sampling.Documents]:
        for number, documents in enumerate(corpus.catalogue()):
            domains = load_columns(workspace, step.domains[number])[DOMAIN] if step.domains else None
            totals.add(documents, domains)
            yield documents

    requests = [
        sampling.SampleRequest(step.seed, group, SAMPLE_BYTES, SAMPLE_DOCUMENTS) for group in range(len(step.names))
    ]
    samples = sampling.first_documents(counted_shards(), requests, sampling.large_ones_sooner)
    positions = np.sort(np.concatenate([sample["position"] for sample in samples]))
    places = [np.searchsorted(positions, sample["position"]) for sample in samples]
    # Each sampled document stands for a share of its group's bytes.
    chances, shares = [], np.zeros(len(positions))
    for sample, documents, of_group in zip(samples, totals.documents, places, strict=True):
        chances.append(sampling.chances_of(sample, step.seed) if len(sample) < documents else np.ones(len(sample)))
        shares[of_group] = sample["size"] / chances[-1] / (sample["size"] / chances[-1]).sum()
    openings, stretches, sizes_read = [], [], []

    def noted_texts() -> Iterator[str]:
        for text, share in zip(corpus.texts_at(positions), shares, strict=True):
            openings.append(text.strip()[:OPENING_CHARACTERS])
            stretches.append(stretches_of(text, share))
            read = excerpt(text)
            sizes_read.append(len(read.encode()))
            yield read

    lengths = np.array([len(tokens) for tokens in Encoder(workspace.fetch(step.tokenizer)).documents(noted_texts())])
    # What an example leaked into must not draw that example to its cluster.
    clean = [
        [openings[place] for place in of_group[sample["use"] != sampling.LEAKED]]
        for of_group, sample in zip(places, samples, strict=True)
    ]
    workspace.output(SAMPLES).write_text(json.dumps(clean), encoding="ascii")

    bytes_read, domains = np.array(sizes_read), _domains_at(step, workspace, positions)
    weights, vocabularies, quoted = shares * lengths / bytes_read, [], []
    for of_group, sample in zip(places, samples, strict=True):
        # By size, so that the passages are of long documents as far as the tokens are.
        by_size = of_group[np.argsort(sample["size"], kind="stable")[::-1]]
        texts = [text for place in by_size for text in stretches[place]]
        amounts = [weights[place] / len(stretches[place]) for place in by_size for _ in stretches[place]]
        vocabularies.append(WordTable.of(texts, amounts))
        quoted.append(passages(texts, amounts))

    groups, assured, on_the_map = [], [], places_on_a_map(vocabularies)
    for group, (name, sample, words) in enumerate(zip(step.names, samples, keywords(vocabularies), strict=True)):
        at, trainable, size = places[group], sample["use"] == sampling.TRAINABLE, int(totals.bytes[group])
        counted = lengths[at], bytes_read[at], sample["size"], chances[group]
        tokens, read, sizes, odds = (each[trainable] for each in counted)
        assured.append(count_tokens(tokens, read, sizes, odds, int(totals.trainable_bytes[group])).assured)
        sampled_domains = [domains[each] for each in at]
        cluster = Cluster(
            name=name,
            documents=int(totals.documents[group]),
            tokens=count_tokens(*counted, size).estimate,
            keywords=words,
            domains=domain_shares(totals.domains[group], size, sampled_domains, shares[at], weights[at]),
            samples=quoted[group],
            leaked=int(totals.leaked[group]),
            place=on_the_map[group],
        )
        groups.append(cluster)
    return Counted(groups=groups, assured_tokens=assured)


def _domains_at(step: Census, workspace: Workspace, positions: Integers) -> list[str | None]:
    if not step.domains:
        return [None] * len(positions)
    domains, first = [], 0
    for columns, each in zip(step.domains, step.grouping.corpus.shards, strict=True):
        low, high = np.searchsorted(positions, [first, first + each.shard.documents])
        if high > low:
            domains += load_columns(workspace, columns)[DOMAIN].take(positions[low:high] - first).to_pylist()
        first += each.shard.documents
    return domains


def kinship(step: Kinship, workspace: Workspace) -> TaskShares:
    samples, shares = json.loads(workspace.fetch(step.samples).read_bytes()), []
    for examples in step.examples:
        groups = likeliest_groups(samples, (example.solved() for example in load_examples(workspace, examples)))
        shares.append((np.bincount(groups, minlength=len(samples)) / len(groups)).tolist())
    return TaskShares(shares=shares)
