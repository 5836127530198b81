"""The steps that count and describe groups of documents, from a sample of each."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from mixclimb.api.corpus_findings import Cluster
from mixclimb.cluster.census import count_tokens, domain_shares, excerpt, stretches_of
from mixclimb.cluster.words import OPENING_CHARACTERS, WordTable, keywords, likeliest_groups, passages, places_on_a_map
from mixclimb.corpus import sampling
from mixclimb.run.runtime.corpus import GroupedCorpus, encoder_of, load_examples
from mixclimb.run.runtime.samples import positions_of, sample_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.census import SAMPLES, WORDS, Census, Contrast, Contrasted, Counted, Kinship, TaskShares
from mixclimb.steps.refs import Artifact


def census(step: Census, workspace: Workspace) -> Counted:
    corpus = GroupedCorpus(workspace, step.grouping)
    totals, samples, texts_and_domains = sample_of(corpus, step.sampling, step.domains, step.sampled)
    positions = positions_of(samples)
    places = [np.searchsorted(positions, sample["position"]) for sample in samples]
    # Each sampled document stands for a share of its group's bytes.
    chances, shares = [], np.zeros(len(positions))
    for sample, documents, of_group in zip(samples, totals.documents, places, strict=True):
        chances.append(sampling.chances_of(sample, step.seed) if len(sample) < documents else np.ones(len(sample)))
        shares[of_group] = sample["size"] / chances[-1] / (sample["size"] / chances[-1]).sum()
    openings, stretches, sizes_read, domains = [], [], [], []

    def noted_texts() -> Iterator[str]:
        for (text, domain), share in zip(texts_and_domains, shares, strict=True):
            domains.append(domain)
            openings.append(text.strip()[:OPENING_CHARACTERS])
            stretches.append(stretches_of(text, share))
            read = excerpt(text)
            sizes_read.append(len(read.encode()))
            yield read

    batches = encoder_of(step.tokenizer, workspace).encode_in_batches(noted_texts())
    # One more token starts each document.
    lengths = np.array([length + 1 for own, _ in batches for length in own.tolist()])
    # What an example leaked into must not draw that example to its cluster.
    clean = [
        [openings[place] for place in of_group[sample["use"] != sampling.LEAKED]]
        for of_group, sample in zip(places, samples, strict=True)
    ]
    workspace.output(SAMPLES).write_text(json.dumps(clean), encoding="ascii")

    bytes_read = np.array(sizes_read)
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
    if step.grouping.corpus.shards[0].origin is None:
        return Counted(groups=groups, assured_tokens=assured)
    workspace.output(WORDS).write_text(json.dumps(list(map(vars, vocabularies)), sort_keys=True), encoding="ascii")
    return Counted(groups=groups, assured_tokens=assured, digests=totals.digests())


def contrast(step: Contrast, workspace: Workspace) -> Contrasted:
    def joined(files: list[Artifact]) -> list[Any]:
        return [group for file in files for group in json.loads(workspace.fetch(file).read_bytes())]

    workspace.output(SAMPLES).write_text(json.dumps(joined(step.samples)), encoding="ascii")
    vocabularies = [WordTable(**table) for table in joined(step.words)]
    return Contrasted(keywords=keywords(vocabularies), places=places_on_a_map(vocabularies))


def kinship(step: Kinship, workspace: Workspace) -> TaskShares:
    samples, shares = json.loads(workspace.fetch(step.samples).read_bytes()), []
    for examples in step.examples:
        groups = likeliest_groups(samples, (example.solved() for example in load_examples(workspace, examples)))
        shares.append((np.bincount(groups, minlength=len(samples)) / len(groups)).tolist())
    return TaskShares(shares=shares)
