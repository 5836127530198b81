"""The parts of a report that are about the pool, and what the mixture takes of it."""

import math
from collections.abc import Iterator, Sequence

from mixclimb.api.corpus_findings import Cluster
from mixclimb.api.fields import Mixture
from mixclimb.api.outcome import Findings
from mixclimb.report.blocks import Bars, Block, Cell, Chart, Dot, Folded, Quote, Table, Text
from mixclimb.report.sources import kept, sources, through_focus
from mixclimb.report.wording import counted, explain_left_out

_LABELS = 24


def mixture(findings: Findings) -> Iterator[Block]:
    if findings.selection is None:
        return
    shares, weights = findings.shares, findings.selection.weights
    outlook = findings.selection.outlook
    longest = max(*shares.values(), *weights.values())
    yield Text(findings.selection.reason)
    rows: list[list[Cell]] = []
    for cluster in sorted(findings.groups, key=lambda each: -weights[each.name]):
        share, weight = shares[cluster.name], weights[cluster.name]
        bars = Bars([share / longest, weight / longest])
        plausible = ["{:.0%} to {:.0%}".format(*outlook.ranges[cluster.name])] if outlook else []
        rows.append([cluster.name, f"{share:.1%}", f"{weight:.1%}", *plausible, bars, ", ".join(cluster.keywords[:5])])
    headings = ["Cluster", "Pool", "Mixture", *(["Plausible range"] if outlook else []), "", "Keywords"]
    yield Table(headings, rows, words=(0, len(headings) - 1))
    if outlook:
        yield Text(
            "Within its range, the proxy runs cannot tell that a weight is worse than the chosen one, or breaks a "
            "guard. The others make room in proportion.",
            "aside",
        )


def clusters(findings: Findings) -> Iterator[Block]:
    if findings.pool:
        size = f"The pool has {counted(findings.pool.documents, 'document')} in {counted(findings.pool.files, 'file')}."
        yield Text(" ".join([size, *explain_left_out(findings)]))
    if not findings.clusters:
        return
    yield from sources(findings)
    yield from kept(findings)
    shares, weights = findings.shares, findings.selection.weights if findings.selection else None
    labelled = sorted(shares, key=lambda name: -max(shares[name], weights[name] if weights else 0))[:_LABELS]

    def dot(cluster: Cluster) -> Dot:
        name, share, word = cluster.name, shares[cluster.name], "".join(cluster.keywords[:1])
        colour = 2 if weights is None else int(weights[name] + through_focus(findings, name) <= share)
        title, label = f"{name}: {', '.join(cluster.keywords)}", name[:14] if name in labelled else ""
        return Dot(*cluster.place, title, colour, 4 + 55 * math.sqrt(share), label, word[:14])

    legend = ["the mixture takes more than its share", "less"] if weights else []
    dots = [dot(cluster) for cluster in findings.clusters]
    yield Chart("Clusters with like words lie near each other; area is tokens", dots, legend=legend)
    for cluster in findings.clusters:
        domains = "".join(f" · {name} {share:.0%}" for name, share in cluster.domains.items() if share >= 0.05)
        summary = f"{cluster.name}: {shares[cluster.name]:.1%}, {', '.join(cluster.keywords[:4])}{domains}"
        size = f"{cluster.documents:,} documents, {cluster.tokens:,} tokens"
        yield Folded(summary, [Text(f"{size}: {', '.join(cluster.keywords)}"), *map(Quote, cluster.samples)])
    notes = ["Shares and keywords go by tokens, which in large clusters are estimated from a sample."]
    if (merge := findings.merge) and merge.cosines:
        notes.append(
            f"The clusters are a {merge.method} merge of {merge.fine_clusters:,} fine ones, whose cosine to their "
            f"cluster's centre is {merge.cosines['mean']:.2f} on average, and at least {merge.cosines['min']:.2f}."
        )
    yield Text(" ".join(notes + (merge.advice if merge else [])), "aside")


def side_by_side(clusters: Sequence[Cluster], *columns: tuple[str, Mixture]) -> Table:
    """Tabulates mixtures of the same clusters. Each column is a heading and a mixture."""
    rows = [
        [each.name, *(f"{weights.get(each.name, 0):.1%}" for _, weights in columns), ", ".join(each.keywords[:5])]
        for each in clusters
    ]
    return Table(["Cluster", *(heading for heading, _ in columns), "Keywords"], rows, words=(0, len(columns) + 1))
