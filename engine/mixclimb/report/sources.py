"""The parts of a report that are about the pool's named sources, and what was kept of an earlier round."""

from collections.abc import Iterator

from mixclimb.api.corpus_findings import CentroidFit, SourceAccount
from mixclimb.api.outcome import Findings
from mixclimb.report.blocks import Block, Cell, Table, Text
from mixclimb.report.wording import counted

# Four times the share that lies so far by chance.
_MANY_FAR = 0.2


def sources(findings: Findings) -> Iterator[Block]:
    if not findings.sources:
        return
    shares, weights = findings.shares, findings.selection.weights if findings.selection else None
    rows: list[list[Cell]] = []
    for source in findings.sources:
        account = source.account
        counts = [account.files, account.documents, account.duplicates or 0, source.merge.pruned_documents]
        taken = [sum(weights[name] + through_focus(findings, name) for name in source.clusters)] if weights else []
        parts = [sum(shares[name] for name in source.clusters), *taken]
        rows.append(
            [
                source.name,
                *(f"{each:,}" for each in [*counts, len(source.clusters)]),
                *(f"{each:.1%}" for each in parts),
            ]
        )
    headings = ["Source", "Files", "Documents", "Copies", "Low quality", "Clusters", "Pool"]
    yield Table([*headings, "Mixture"] if weights else headings, rows)
    if notes := [note for source in findings.sources for note in _notes_on(source)]:
        yield Text(" ".join(notes), "aside")


def through_focus(findings: Findings, cluster: str) -> float:
    """Gives the share of the mixture that a cluster has by way of its chosen documents."""
    if findings.focus is None or findings.selection is None:
        return 0.0
    return findings.selection.weights[findings.focus.group.name] * findings.focus.clusters[cluster]


def kept(findings: Findings) -> Iterator[Block]:
    if findings.kept is None:
        return
    things = findings.kept.things
    for is_kept, opening in ((True, f"Kept from the round {findings.kept.round}"), (False, "Made anew")):
        if names := [thing.name for thing in things if thing.kept == is_kept]:
            yield Text(f"{opening}: {', '.join(names)}.")
    for thing in things:
        if thing.fit:
            yield Text(_explain_fit(thing.name, thing.fit))
        if thing.unscreened:
            yield Text(
                f"The tasks have changed, so {thing.name} may have been trained on text that overlaps with them."
            )


def _notes_on(source: SourceAccount) -> Iterator[str]:
    for column, edges in source.quantiles.items():
        if starts := [f"q{number} at {edge:g}" for number, edge in enumerate(edges, 2) if edge is not None]:
            yield f"In {source.name}, the quantiles of {column} start: {', '.join(starts)}."
    yield from (f"In {source.name}: {advice}" for advice in source.merge.advice)


def _explain_fit(name: str, fit: CentroidFit) -> str:
    new = f"{counted(fit.documents, 'document')} in {counted(fit.files, 'new file')}"
    opening = f"{new} went to {name}, with a mean cosine of {fit.cosine:.2f} to the nearest"
    if fit.cosine_before is None or fit.far is None:
        return f"{opening}."
    advice = " They fit badly; keep.clusters: false would fit new centroids." if fit.far > _MANY_FAR else ""
    return (
        f"{opening}, where those that they were fitted on had {fit.cosine_before:.2f}. "
        f"Of the new ones, {fit.far:.0%} lie as far from any centroid as 5% did then.{advice}"
    )
