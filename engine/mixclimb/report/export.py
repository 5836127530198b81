"""The part of a report that is about the export, and the sentences on its verdicts, which its card has too."""

from collections.abc import Iterator

from mixclimb.api.export_findings import DataSet, Standing, trainer_repeats
from mixclimb.api.outcome import Findings
from mixclimb.report.blocks import Block, Cell, Table, Text
from mixclimb.report.wording import explain_verdict

# Passes are shown to two places, and one whole document can take a group just past a single pass.
_LEAST_REPETITION = 1.005


def explain_standing(standing: Standing) -> list[str]:
    """Says which verdicts hold for a data set."""
    if standing.pending:
        return ["The round's arms had not finished when this was written, so no verdict applies to this data set."]
    if not standing.verdicts:
        return [f"No verdict applies to this data set: {standing.reason}."]
    tested = f"This data set has the mixture of the arm {standing.arm}, so the verdicts on that arm apply to it."
    return [tested, *map(explain_verdict, standing.verdicts)]


def where_it_is(findings: Findings) -> Iterator[Text]:
    """Yields the answer's line about the data set."""
    if findings.export is None or findings.data_set is None:
        # The report of an earlier version says only where.
        yield from [Text(f"The data set is in {findings.export}")] if findings.export else []
        return
    standing = findings.data_set.standing
    line = f"{explain_standing(standing)[0]} The data set is in {findings.export}"
    yield Text(line, "not-shown" if findings.verdicts and not standing.verdicts else "plain")


def export(findings: Findings) -> Iterator[Block]:
    if (data_set := findings.data_set) is None:
        return
    where = f" It is in {findings.export}" if findings.export else " It is being copied."
    yield Text(_what_it_is(data_set) + where)
    yield from map(Text, explain_standing(data_set.standing))
    rows: list[list[Cell]] = []
    for name, taken in data_set.taken.items():
        if taken.wanted:
            shares = [f"{of[name]:.1%}" if name in of else "" for of in (data_set.weights, data_set.achieved_weights)]
            counts = [f"{count:,}" for count in (taken.wanted, taken.tokens, taken.documents)]
            rows.append([name, *shares, *counts, f"{taken.passes:.2f}"])
    yield Table(["Group", "Weight", "Achieved", "Tokens wanted", "Tokens", "Documents", "Passes"], rows)
    if any(taken.passes > _LEAST_REPETITION for taken in data_set.taken.values()):
        left_to_trainer = trainer_repeats(data_set.format, data_set.by_cluster)
        who = "Your trainer will repeat" if left_to_trainer else "The files repeat"
        yield Text(f"{who} the groups that have more than one pass.", "aside")


def _what_it_is(data_set: DataSet) -> str:
    wanted, held = (sum(getattr(each, name) for each in data_set.taken.values()) for name in ("wanted", "tokens"))
    if data_set.format == "weights":
        return f"The export has the weights for a run of {wanted:,} tokens, and a table of every document's group."
    layout = "with files for each group" if data_set.by_cluster else "as one shuffled stream"
    return f"The export holds {held:,} tokens in the format {data_set.format}, {layout}."
