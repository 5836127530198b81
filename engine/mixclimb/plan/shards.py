"""Plans the shards that another trainer reads, which CPU steps write before its run takes any device."""

import math

from mixclimb.plan.plan import Plan, every
from mixclimb.steps.external import Outsource
from mixclimb.steps.shards import Decode

_FILE_TOKENS = 64_000_000
# A step decodes four files in about a minute. Each fetches all the run's tokens, so there are never many.
_FILES_IN_A_STEP, _MOST_STEPS = 4, 8


def with_shards(plan: Plan, run: Outsource) -> Outsource | None:
    """Gives a run its shards, once they are written. They follow from its other fields, so its key stays the same."""
    context = run.schedule.context
    files = math.ceil(sum(draw.rows for draw in run.draws) * context / _FILE_TOKENS)
    count = min(math.ceil(files / _FILES_IN_A_STEP), _MOST_STEPS)
    steps = (
        Decode(
            draws=run.draws,
            context=context,
            seed=run.seed,
            tokenizer=run.tokenizer,
            ranks=run.compute.ranks,
            longest_document=run.longest_document,
            files=files,
            numbers=list(range(first, files, count)),
            validation=run.validation if first == 0 else None,
        )
        for first in range(count)
    )
    if (written := every(plan.need(step, "decks") for step in steps)) is None:
        return None
    return run.changed(shards={name: done.file(name) for done in written for name in done.manifest.files})
