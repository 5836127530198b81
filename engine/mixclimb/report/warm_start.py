"""The part of a report that is about runs from before the pool changed."""

from collections.abc import Iterator
from statistics import fmean

from mixclimb.api.fields import listed
from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import EarlierPool, Shift
from mixclimb.report.blocks import Block, Text
from mixclimb.report.wording import counted

_NAMES_SHOWN = 12


def earlier_pools(findings: Findings) -> Iterator[Block]:
    for pool in findings.earlier_pools:
        yield Text(explain_reuse(pool))
    if findings.earlier_pools:
        yield Text(
            "The search allows for a shift between those runs and this round's, and learns anew what the changed "
            "clusters are worth. Their scores cannot be compared with this round's, so no chart here shows them.",
            "aside",
        )


def explain_reuse(pool: EarlierPool) -> str:
    changes = {"Added since": pool.added, "Changed": pool.changed, "Removed": pool.removed}
    sentences = [f"Reused {counted(pool.runs, 'run')} of {pool.source}, from before the pool changed."]
    sentences += [f"{what}: {listed(names, _NAMES_SHOWN)}." for what, names in changes.items() if names]
    return " ".join([*sentences, _explain_shift(pool.shift)] if pool.shift else sentences)


def _explain_shift(shift: Shift) -> str:
    gains = [before - after for before, after in zip(shift.before, shift.after, strict=True)]
    gain, how = fmean(gains), "" if shift.exact else " as nearly as this pool allows"
    size = f", which is {abs(gain) / shift.deviation:.1f} standard deviations of those runs" if shift.deviation else ""
    each = f" Their gains were {', '.join(f'{each:+.4f}' for each in gains)}." if len(gains) > 1 else ""
    return (
        f"Run again{how}, {len(gains)} of their mixtures scored {abs(gain):.4f} {'better' if gain > 0 else 'worse'} "
        f"than before{size}.{each}"
    )
