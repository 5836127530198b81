"""Loads what a round keeps of an earlier one."""

from mixclimb.api.data import Keep
from mixclimb.errors import BadInputError
from mixclimb.plan.setup import RoundRecord
from mixclimb.steps.kept import Keepable
from mixclimb.store import paths
from mixclimb.store.store import Store


def load_kept(keep: Keep, name: str, store: Store) -> Keepable | None:
    """Returns what the named round has left, or None if that is the round `name` itself, and it has yet to run."""
    record = store.load(paths.ROUND.format(name=keep.round), RoundRecord)
    if record is None and keep.round == name:
        return None
    if record is None:
        raise BadInputError(f"spec.keep.round: the store {store.root} has no round named {keep.round} with a base")
    if record.keepable is None:
        raise BadInputError(
            f"spec.keep.round: {keep.round} was last run by a version that did not note what can be kept; "
            "run it once more on the pool that it had, and without keep, which trains nothing"
        )
    if keep.clusters is False:
        return record.keepable.model_copy(update={"centroids": {}, "quantiles": {}})
    return record.keepable
