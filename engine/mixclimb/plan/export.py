"""Plans the export of the chosen mixture. Its weights are never bent to fit: they are what the verdicts are about."""

from dataclasses import dataclass

from mixclimb.api.fields import Mixture
from mixclimb.api.resources import RoundSpec
from mixclimb.errors import BadInputError
from mixclimb.export.formats import format_of, row_groups_for
from mixclimb.mixture.quotas import apportion, split_rows
from mixclimb.plan.census import CountedGroups, plan_census
from mixclimb.plan.focus import Focused
from mixclimb.plan.inputs import ScannedInputs
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import GroupSupply, takes_focus
from mixclimb.steps.base import Done
from mixclimb.steps.export import DATA_SET, Deliver, Export, Portion, Shipped, Verify, listing_digest
from mixclimb.steps.refs import Artifact, ListedFile, ungrouped
from mixclimb.steps.resolve import Resolved

_GENERAL = "(general)"
_REMEDY = "lower it, add data, or allow repetition with export.maxEpochs"


@dataclass(frozen=True)
class Exported:
    stored: str
    """The data set's folder in the store."""
    training: list[ListedFile]
    uri: str | None
    """Where the user finds it, once it is there."""


@dataclass(frozen=True)
class ExportPlanner:
    """Plans a round's export, and refuses a budget that the data cannot fill."""

    plan: Plan
    spec: RoundSpec
    scanned: ScannedInputs
    clusters: CountedGroups
    tokenizer: Artifact
    focused: Focused | None = None

    def plan_supply(self) -> list[Portion] | None:
        """Plans the export's share of general data, and refuses a budget that no mixture could fill."""
        assert self.spec.export is not None
        kind, ranks = format_of(self.spec.export.format), self.spec.export.ranks
        if kind.suffix is None:
            return []
        needed, held_out = row_groups_for(ranks), self.scanned.pool.account.held_out
        if kind.by_rank and held_out < needed * (1 - self._general_share):
            raise BadInputError(
                f"spec.export.ranks: {ranks} ranks need {needed} validation documents, "
                f"but the pool holds out only {held_out}; lower the ranks"
            )
        pool_tokens, general_tokens = split_rows(self.spec.export.tokens, self._general_share)
        if pool_tokens > (supply := sum(self.clusters.supply.assured_tokens) * self._max_epochs):
            raise BadInputError(
                f"spec.export.tokens needs {pool_tokens:,} tokens of the pool, "
                f"which can be counted on for only {supply:,.0f}; {_REMEDY}"
            )
        if not general_tokens or self.scanned.general is None:
            return []
        grouping = ungrouped(self.scanned.general.corpus)
        if (general := plan_census(self.plan, grouping, [_GENERAL], self.tokenizer, self.spec.seed)) is None:
            return None
        if general_tokens > (supply := general.supply.assured_tokens[0]):
            raise BadInputError(
                f"spec.export.tokens needs {general_tokens:,} tokens of the general data, which can be counted on "
                f"for only {supply:,}; lower it, add data, or set export.general to false"
            )
        return [_portion(general.supply, [general_tokens], 1.0, folder=f"{_GENERAL}/")]

    def plan_export(self, name: str, weights: Mixture, general: list[Portion], inputs: Resolved) -> Exported | None:
        assert self.spec.export is not None
        assert self.spec.evaluation is not None
        export, evaluation = self.spec.export, self.spec.evaluation
        kind = format_of(export.format)
        groups, listed = self.clusters.groups, None
        if self.focused:
            groups = [*groups, self.focused.found.group]
            listed = None if kind.suffix else _portion(self.focused.censuses[-1].supply, [], 1.0)
        step = Export(
            portions=[self._pool_portion(export.tokens, weights), *general] if kind.suffix else [],
            weights=weights,
            general_share=self._general_share,
            keywords={group.name: group.keywords for group in groups},
            screened_words=evaluation.overlap_words if evaluation.decontaminate else None,
            tokenizer=self.tokenizer,
            format=export.format,
            ranks=export.ranks if kind.by_rank else None,
            seed=self.spec.seed,
            copies=self._copies,
            focused=self.focused is not None,
            listed=listed,
        )
        if (done := self._plan_whole(step, inputs.exports)) is None:
            return None
        files, digest = done.files_under(DATA_SET), done.manifest.step
        stored = self.plan.uri(f"{done.manifest.folder}/{DATA_SET}")
        training = []
        for file in kind.training_files(files):
            size, sha256 = done.manifest.files[f"{DATA_SET}/{file}"].size, files[file].sha256
            training.append(ListedFile(uri=f"{stored}/{file}", name=file, size=size, etag="", sha256=sha256))
        if (destination := inputs.destination) is None:
            return Exported(stored, training, stored)
        deliver = Deliver(files=files, digest=digest, destination=destination, looked=inputs.looked, round=name)
        delivered = destination.holds == digest or self.plan.need(deliver, "export")
        return Exported(stored, training, destination.uri if delivered else None)

    def _plan_whole(self, step: Export, listings: dict[str, str]) -> Done[Shipped] | None:
        """Plans the export, and another in its place for as long as the stored one is damaged."""
        if (done := self.plan.need(step, "export")) is None:
            return None
        manifest = done.manifest
        # An export that is not listed was made after the store was listed.
        listing = listings.get(f"{manifest.step}/{manifest.attempt}")
        if listing is None or listing == listing_digest(done.results.etags):
            return done
        if (verified := self.plan.need(Verify(export=manifest.step, listing=listing), "export")) is None:
            return None
        if verified.results.whole:
            return done
        return self._plan_whole(step.changed(remade=step.remade + 1), listings)

    def _pool_portion(self, tokens: int, weights: Mixture) -> Portion:
        supply, shares = self.clusters.supply, None
        if self.focused and takes_focus(weights[self.focused.found.group.name]):
            supply, shares = self.focused.censuses[-1].supply, list(self.focused.found.clusters.values())
        quotas = apportion([weights[name] for name in supply.names], split_rows(tokens, self._general_share)[0])
        groups = zip(supply.names, supply.assured_tokens, quotas, strict=True)
        covered = [(assured * self._max_epochs / quota, name, quota) for name, assured, quota in groups if quota]
        share, name, quota = min(covered)
        if share < 1:
            raise BadInputError(
                f"spec.export.tokens: the chosen mixture needs {quota:,} tokens of {name}, which can be counted on for "
                f"only {share * quota:,.0f}; lower it to {int(0.999 * share * tokens):,}, allow repetition with "
                "export.maxEpochs, or set search.supplyTokens to search among mixtures of this size"
            )
        return _portion(supply, quotas, self._max_epochs).model_copy(update={"focus_shares": shares})

    @property
    def _copies(self) -> int | None:
        accounts = [corpus.account for corpus in (self.scanned.pool, self.scanned.general) if corpus]
        counts = [account.duplicates for account in accounts if account.duplicates is not None]
        return sum(counts) if len(counts) == len(accounts) else None

    @property
    def _general_share(self) -> float:
        return self.spec.general.share if self.spec.general and self.spec.export and self.spec.export.general else 0.0

    @property
    def _max_epochs(self) -> float:
        assert self.spec.export is not None
        assert self.spec.search is not None
        return self.spec.export.max_epochs or self.spec.search.max_epochs


def refuse_to_work_for_a_full_folder(plan: Plan, name: str, inputs: Resolved) -> None:
    """Refuses costly work whose result could not be delivered, because its folder holds what may not be replaced."""
    stages, destination = {work.stage for work in plan.wanted.values()}, inputs.destination
    trains = not stages.isdisjoint({"bases", "search"})
    remedy = "the store does not hold it whole, so it could not be brought back; move it away or choose another folder"
    # Under another name, the same export may stay where it is. A round that has to train will make another.
    if trains and destination and destination.round not in (None, name):
        held = f"the export of the round {destination.round}"
        raise BadInputError(f"spec.export.uri: {destination.uri} holds {held}; choose another")
    if trains and destination and destination.only_copy:
        raise BadInputError(f"spec.export.uri: {destination.only_copy} is of an earlier export, and {remedy}")
    if (trains or "translate" in stages) and inputs.translation and (file := inputs.translation.outlet.only_copy):
        raise BadInputError(f"output.uri: {file} is of an earlier translation, and {remedy}")


def _portion(supply: GroupSupply, tokens: list[int], max_epochs: float, folder: str = "") -> Portion:
    files = [folder + each.shard.name for each in supply.grouping.corpus.shards]
    return Portion(grouping=supply.grouping, files=files, names=supply.names, tokens=tokens, max_epochs=max_epochs)
