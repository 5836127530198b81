"""The steps that count and describe groups of documents, from a sample of each."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np

from mixclimb.api.corpus_findings import Cluster
from mixclimb.cluster.census import SAMPLE_BYTES, SAMPLE_DOCUMENTS, count_tokens, excerpt
from mixclimb.cluster.words import OPENING_CHARACTERS, keywords, likeliest_groups, passages, places_on_a_map
from mixclimb.corpus.sampling import LEAKED, TRAINABLE, Documents, Wish, chances_of, first_documents, large_ones_sooner
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.run.runtime.corpus import DOMAIN, GroupedCorpus, load_columns, load_examples
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.census import SAMPLES, Census, Counted, Kinship, TaskShares

_DOMAINS_SHOWN = 5
# A column of URLs would otherwise be counted value by value.
_DOMAINS_COUNTED = 1000


class _Totals:
    def __init__(self, groups: int) -> None:
        self.documents, self.bytes, self.trainable_bytes, self.leaked = np.zeros((4, groups), np.int64)
        self.domains = [Counter[str]() for _ in range(groups)]

    def add(self, documents: Documents, domains: list[str | None]) -> None:
        grouped = documents[documents["group"] >= 0]
        sizes, uses = grouped["size"], grouped["use"]
        for total, amounts in (
            (self.documents, None),
            (self.bytes, sizes),
            (self.trainable_bytes, sizes * (uses == TRAINABLE)),
            (self.leaked, uses == LEAKED),
        ):
            total += np.bincount(grouped["group"], amounts, len(total)).astype(np.int64)
        for (group, domain), count in Counter(zip(documents["group"].tolist(), domains, strict=False)).items():
            if group >= 0 and domain:
                self.domains[group][domain] += count
        self.domains = [Counter(dict(counts.most_common(_DOMAINS_COUNTED))) for counts in self.domains]


def census(step: Census, workspace: Workspace) -> Counted:
    corpus, totals = GroupedCorpus(workspace, step.grouping), _Totals(len(step.names))

    def counted_shards() -> Iterator[Documents]:
        for number, documents in enumerate(corpus.catalogue()):
            domains = load_columns(workspace, step.domains[number])[DOMAIN].to_pylist() if step.domains else []
            totals.add(documents, domains)
            yield documents

    wishes = [Wish(step.seed, group, SAMPLE_BYTES, SAMPLE_DOCUMENTS) for group in range(len(step.names))]
    samples = first_documents(counted_shards(), wishes, large_ones_sooner)
    positions, openings = np.sort(np.concatenate([sample["position"] for sample in samples])), []
    sizes_read = []

    def noted_texts() -> Iterator[str]:
        for text in corpus.texts_at(positions):
            openings.append(text.strip()[:OPENING_CHARACTERS])
            sizes_read.append(len((read := excerpt(text)).encode()))
            yield read

    lengths = np.array([len(tokens) for tokens in Encoder(workspace.fetch(step.tokenizer)).documents(noted_texts())])
    places = [np.searchsorted(positions, sample["position"]) for sample in samples]
    texts = [[openings[place] for place in of_group] for of_group in places]
    # What an example leaked into must not draw that example to its cluster.
    clean = [
        [text for text, use in zip(each, sample["use"], strict=True) if use != LEAKED]
        for each, sample in zip(texts, samples, strict=True)
    ]
    workspace.output(SAMPLES).write_text(json.dumps(clean), encoding="ascii")

    groups, assured, on_the_map = [], [], places_on_a_map(texts)
    for group, (name, sample, words) in enumerate(zip(step.names, samples, keywords(texts), strict=True)):
        documents, trainable = int(totals.documents[group]), sample["use"] == TRAINABLE
        chances = chances_of(sample, step.seed) if len(sample) < documents else np.ones(len(sample))
        counted = lengths[places[group]], np.array(sizes_read)[places[group]], sample["size"], chances
        tokens, read, sizes, odds = (each[trainable] for each in counted)
        assured.append(count_tokens(tokens, read, sizes, odds, int(totals.trainable_bytes[group])).assured)
        groups.append(
            Cluster(
                name=name,
                documents=documents,
                tokens=count_tokens(*counted, int(totals.bytes[group])).estimate,
                keywords=words,
                domains={each: count / documents for each, count in totals.domains[group].most_common(_DOMAINS_SHOWN)},
                samples=passages(texts[group]),
                leaked=int(totals.leaked[group]),
                place=on_the_map[group],
            )
        )
    return Counted(groups=groups, assured_tokens=assured)


def kinship(step: Kinship, workspace: Workspace) -> TaskShares:
    samples, shares = json.loads(workspace.fetch(step.samples).read_bytes()), []
    for examples in step.examples:
        groups = likeliest_groups(samples, (example.solved() for example in load_examples(workspace, examples)))
        shares.append((np.bincount(groups, minlength=len(samples)) / len(groups)).tolist())
    return TaskShares(shares=shares)
