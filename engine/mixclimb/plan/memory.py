"""Refuses a model that cannot fit its devices. Only an executor knows how large those are, so each calls this."""

from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.train.memory import Workload

_BEFORE_THE_LAST_RUN = {"read", "cluster", "decks", "bases", "search", "arms"}


def workloads_to_come(plan: Plan) -> dict[str, tuple[Compute, Workload]]:
    """Returns the models that take devices, by their fields, unless the plan is past all of its training."""
    return plan.workloads if any(work.stage in _BEFORE_THE_LAST_RUN for work in plan.wanted.values()) else {}


def refuse_too_large(field: str, workload: Workload, ranks: int, memory: int | None, source: str) -> None:
    """Raises if a model cannot fit `ranks` devices of `memory` bytes. `source` says where that size is from."""
    if memory and (problem := workload.shortfall(memory, ranks)):
        raise BadInputError(f"{field}.compute: {problem} ({source})")
