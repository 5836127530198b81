"""The part of a report that is about the chosen documents."""

from collections.abc import Iterator

from mixclimb.api.outcome import Findings
from mixclimb.report.arms import mean_scores
from mixclimb.report.blocks import Bars, Block, Cell, Quote, Shaded, Table, Text
from mixclimb.report.wording import counted, explain_narrowing, held_out_gains

_LEAST_SHOWN = 0.0005


def chosen(findings: Findings) -> Iterator[Block]:
    if (focus := findings.focus) is None:
        return
    group, shares = focus.group, findings.shares
    size = f"{counted(group.documents, 'document')} of {group.tokens:,} tokens, {shares[group.name]:.1%} of the pool"
    taken = f" The mixture takes {findings.selection.weights[group.name]:.0%} from them." if findings.selection else ""
    yield Text(f"The search's examples chose {size}, as the group {group.name}.{taken}")
    rows: list[list[Cell]] = []
    for cluster in sorted(findings.clusters, key=lambda each: -focus.clusters[each.name]):
        share, part = shares[cluster.name], focus.clusters[cluster.name]
        if part >= _LEAST_SHOWN:
            keywords = ", ".join(cluster.keywords[:5])
            rows.append([cluster.name, f"{share:.1%}", f"{part:.1%}", Bars([share, part]), keywords])
    yield Table(["From the cluster", "Pool", "Chosen", "", "Keywords"], rows, words=(0, 4))
    if group.domains:
        yield Table(["From the domain", "Chosen"], [[name, f"{share:.1%}"] for name, share in group.domains.items()])
    yield from map(Quote, group.samples)
    yield from _what_got_worse(findings)


def _what_got_worse(findings: Findings) -> Iterator[Block]:
    if not findings.verdicts:
        return
    found, *others = findings.arms
    baselines = {verdict.baseline for verdict in findings.verdicts}
    for arm in (each for each in others if each.name in baselines):
        pairs = zip(mean_scores(found.runs), mean_scores(arm.runs), strict=True)
        if worse := [f"{own.name} ({own} against {other})" for own, other in pairs if own.is_worse_than(other)]:
            yield Text(f"{found.name} is worse than {arm.name} on {', '.join(worse)}.", "worse")
    assert findings.focus is not None
    if not findings.focus.held_out:
        return
    (name, own), (baseline, other) = findings.focus.held_out.items()
    gains = held_out_gains(findings.focus)
    largest = max(map(abs, gains.values())) or 1.0
    keywords = {cluster.name: ", ".join(cluster.keywords[:5]) for cluster in findings.clusters}
    rows: list[list[Cell]] = []
    for cluster in sorted(gains, key=lambda each: gains[each]):
        gain = Shaded(f"{gains[cluster]:+.4f}", gains[cluster] / largest)
        rows.append([cluster, f"{other[cluster]:.4f}", f"{own[cluster]:.4f}", gain, keywords[cluster]])
    yield from map(Text, explain_narrowing(findings))
    yield Table(["Held-out text of", baseline, name, "Gain", "Keywords"], rows, words=(0, 4))
    yield Text("Bits per byte on a few documents that no run trained on. They are not tested for chance.", "aside")
