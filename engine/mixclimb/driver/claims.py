"""Claims what a resource's plans refer to, so that `gc` spares it."""

from functools import partial
from itertools import compress

from mixclimb.api.parts import models_of, standalone_spec
from mixclimb.api.resources import MixtureRound, Resource, TranslationShard
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import Pinned
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved
from mixclimb.store import paths
from mixclimb.store.notices import StartNotice, wait_for_deletions
from mixclimb.store.records import Claim
from mixclimb.store.store import Store
from mixclimb.store.traffic import in_parallel

_CLAIM_DIGITS = 16


class ClaimWriter:
    """Keeps `gc` off the whole store until the resource's first plan, and off what its plans refer to from then on."""

    def __init__(self, store: Store, resource: Resource) -> None:
        self._store, self._resource, name = store, resource, resource.metadata.name
        self._path = paths.CLAIM.format(kind=resource.kind, name=name, key=key_of(resource.spec)[:_CLAIM_DIGITS])
        self._notice = StartNotice(store, resource.kind, name)
        self._claim: Claim | None = None
        self._inputs: Resolved | Pinned | None = None
        self._borrowed: set[str] = set()

    def announce(self) -> None:
        """Says that the resource is starting, unless it has started. Call it before reading the store."""
        if self._inputs is None:
            self._notice.post()

    def withdraw(self) -> None:
        """Says that the resource will not start after all."""
        self._notice.withdraw()

    def claim(self, plan: Plan, inputs: Resolved | Pinned | None) -> list[str]:
        """Saves the plan's claim. Returns the finished steps that a gc deleted before the claim was there."""
        if inputs and inputs is not self._inputs:
            self._inputs, self._borrowed = inputs, _borrowed_paths(inputs)
        claim, lost = self._claim_of(plan), []
        if claim != self._claim:
            self._store.save(self._path, claim)
            new = set(claim.paths).difference(self._claim.paths if self._claim else ())
            if new and not self._notice.holds:
                wait_for_deletions(self._store)
                newly_claimed = [step for step in plan.finished if paths.STEP.format(step=step) in new]
                lost = list(compress(newly_claimed, in_parallel(partial(self._is_gone, plan), newly_claimed)))
            self._claim = claim
        if inputs and not plan.unread:
            self._notice.withdraw()
        return lost

    def _claim_of(self, plan: Plan) -> Claim:
        claimed = {paths.STEP.format(step=step) for step in (*plan.finished, *plan.wanted)} | plan.journals
        claimed |= {paths.SETUP.format(digest=setup.digest) for setup in plan.setups}
        claimed |= self._borrowed | _named_paths(self._resource)
        finished = plan.outcome is not None and not plan.unread
        # A plan that is not finished has not yet come to all that it will reuse.
        if not finished and (earlier := self._claim or self._store.load(self._path, Claim)):
            claimed.update(earlier.paths)
        reading = plan.problem is None and any(work.stage == "read" for work in plan.wanted.values())
        kind, name = self._resource.kind, self._resource.metadata.name
        return Claim(kind=kind, name=name, finished=finished, reading=reading, paths=sorted(claimed))

    def _is_gone(self, plan: Plan, step: str) -> bool:
        if (manifest := plan.manifest_of(step)) is None:
            return False
        uri = self._store.uri(paths.MANIFEST.format(step=step, attempt=manifest.attempt))
        return self._store.files.stat(uri) is None


def _borrowed_paths(inputs: Resolved | Pinned) -> set[str]:
    """Finds what a resource takes from the store without planning it: a setup, a checkpoint, an export."""
    claimed = set(paths.RESULT_FOLDER.findall(inputs.model_dump_json()))
    return claimed | {paths.SETUP.format(digest=inputs.digest)} if isinstance(inputs, Pinned) else claimed


def _named_paths(resource: Resource) -> set[str]:
    """Gives a resource's own records, and those of the rounds and arms that it names."""
    name, whole = resource.metadata.name, standalone_spec(resource)
    models = models_of(whole) if whole else {}
    claimed = {paths.ARM.format(name=model.base.arm) for model in models.values() if model.base.arm}
    if isinstance(resource, MixtureRound):
        earlier = resource.spec.search.warm_start.rounds if resource.spec.search else []
        kept = [resource.spec.keep.round] if resource.spec.keep else []
        rounds = {paths.ROUND.format(name=each) for each in (name, *earlier, *kept)}
        return claimed | rounds | {paths.REPORT.format(name=name)}
    if not isinstance(resource, TranslationShard) and resource.spec.round and not resource.spec.setup:
        claimed.add(paths.ROUND.format(name=resource.spec.round))
    return claimed | {paths.ARM.format(name=name)} if resource.kind == "TargetArm" else claimed
