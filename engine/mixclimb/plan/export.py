"""Plans the export of a mixture. Its weights are never bent to fit: they are what the verdicts are about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mixclimb.api.data import ExportSettings
from mixclimb.api.export_findings import GENERAL, DataSet, Standing, Taken
from mixclimb.api.fields import Mixture, listed
from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Arm, Verdict
from mixclimb.api.search import focus_name
from mixclimb.errors import BadInputError
from mixclimb.export.contents import Card
from mixclimb.export.formats import TOKENIZER_FOLDER, format_of, row_groups_for
from mixclimb.export.standing import standing_of
from mixclimb.mixture.quotas import apportion, split_rows
from mixclimb.plan.bases import BasePlan
from mixclimb.plan.census import CountedGroups, plan_census
from mixclimb.plan.delivery import DeliveryPlanner, StoredFiles
from mixclimb.plan.first_export import FirstExport, find_first_export
from mixclimb.plan.focus import Focused
from mixclimb.plan.inputs import ScannedInputs
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.setup import BaseFiles, GroupSupply, Setup, takes_focus
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.decks import TOKENIZER
from mixclimb.steps.export import Export, GroupSize, Portion, Retrieve, Retrieved, Shipped, may_hold_tokenizer
from mixclimb.steps.export_parts import ExportParts, is_small, part_tokens_for, stem_of
from mixclimb.steps.picks import tokens_folder
from mixclimb.steps.refs import Artifact, HubModel, ListedFile, ungrouped
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.train import Initialise

_REMEDY = "lower it, add data, or allow repetition with export.maxEpochs"


@dataclass(frozen=True)
class Exported:
    stored: str
    """The data set's folder in the store."""
    training: list[ListedFile]
    uri: str | None
    """Where the user finds it, once it is there."""
    data_set: DataSet


@dataclass(frozen=True)
class _Tokenizer:
    counter: Artifact
    retrieved: Done[Retrieved] | None


@dataclass(frozen=True)
class ExportPlanner:
    """Plans a round's export, and refuses a budget that the data cannot fill."""

    plan: Plan
    spec: RoundSpec
    inputs: Resolved
    scanned: ScannedInputs
    clusters: CountedGroups
    """The clusters in the tokens of the round's last model."""
    bases: list[BasePlan]
    focused: Focused | None = None

    def plan_supply(self) -> list[Portion] | None:
        """Plans the export's tokenizer and its share of general data, and refuses what no search could mend."""
        export, kind = self._settings, format_of(self._settings.format)
        self._refuse_unknown_groups()
        needed, held_out = row_groups_for(export.ranks), self.scanned.pool.account.held_out
        if kind.by_rank and held_out < needed * (1 - self._general_share):
            raise BadInputError(
                f"spec.export.ranks: {export.ranks} ranks need {needed} validation documents, "
                f"but the pool holds out only {held_out}; lower the ranks"
            )
        tokenizer = self._plan_tokenizer()
        if tokenizer is None or (clusters := self._plan_counts(self.clusters.supply, tokenizer)) is None:
            return None
        pool_tokens, general_tokens = split_rows(export.tokens, self._general_share)
        if kind.holds and pool_tokens > (supply := sum(clusters.supply.assured_tokens) * self._max_epochs):
            raise BadInputError(
                f"spec.export.tokens needs {pool_tokens:,} tokens of the pool, "
                f"which can be counted on for only {supply:,.0f}; {_REMEDY}"
            )
        if export.weights and (self.focused or not self.spec.focus):
            self._plan_pool_portion(export.weights, None, tokenizer)
        if not general_tokens or self.scanned.general is None:
            return []
        grouping = ungrouped(self.scanned.general.corpus)
        if (general := plan_census(self.plan, grouping, [GENERAL], tokenizer.counter, self.spec.seed)) is None:
            return None
        if kind.holds and general_tokens > (supply := general.supply.assured_tokens[0]):
            raise BadInputError(
                f"spec.export.tokens needs {general_tokens:,} tokens of the general data, which can be counted on "
                f"for only {supply:,}; lower it, add data, or set export.general to false"
            )
        return [self._portion(general, [general_tokens], 1.0, folder=f"{GENERAL}/")]

    def plan_export(
        self, name: str, found: Mixture, general: list[Portion], arms: list[Arm], verdicts: list[Verdict]
    ) -> Exported | None:
        """Plans the export of the round `name`, after its arms. Only the card depends on the arms' results."""
        export, tokenizer = self._settings, self._plan_tokenizer()
        pending = self.spec.target is not None and bool(self.plan.wanted)
        if tokenizer is None or (mixture := self._mixture(found)) is None:
            return None
        weights, groups = mixture
        if (planned := self._plan_pool_portion(weights, groups, tokenizer)) is None:
            return None
        pool, keywords = planned
        step = self._step([pool, *general], tokenizer)
        delivery = DeliveryPlanner(self.plan, self.inputs, export.compute)
        if (made := self._plan_data(step, weights, delivery)) is None:
            return None
        stored, taken, shipped = made
        data_set = self._data_set(weights, taken)
        standing = Standing(pending=True)
        if not pending:
            tested_share = self.spec.general.share if self.spec.general else 0.0
            standing = standing_of(data_set, arms, verdicts, tested_share, export.arm or "found")
        data_set = data_set.model_copy(update={"standing": standing})
        card = self._card(data_set, shipped, keywords) if shipped else None
        folder, training = self.plan.uri(stored.folder), []
        for file in format_of(export.format).training_files(stored.files):
            copy = stored.files[file]
            training.append(ListedFile(uri=f"{folder}/{file}", name=file, size=copy.size, etag="", sha256=copy.sha256))
        return Exported(folder, training, delivery.plan_delivery(name, stored, card), data_set)

    def _mixture(self, found: Mixture) -> tuple[Mixture, GroupSupply | None] | None:
        """Returns the weights to export and, for an arm, what they weigh. None means that the arm must wait."""
        export = self._settings
        if export.weights:
            return {name: weight / math.fsum(export.weights.values()) for name, weight in export.weights.items()}, None
        if export.arm in (None, "found"):
            return found, None
        for child in self.plan.children:
            if (child.kind, child.role) == ("TargetArm", export.arm) and isinstance(child.setup, Setup):
                by_domain = self.spec.target is not None and export.arm in self.spec.target.domain_mixtures
                return child.spec["weights"], child.setup.feed.stock if by_domain else None
        return None

    def _refuse_unknown_groups(self) -> None:
        names = self.clusters.supply.names
        names = [*names, focus_name(names)] if self.spec.focus else names
        if unknown := sorted((self._settings.weights or {}).keys() - names):
            raise BadInputError(f"spec.export.weights: there is no cluster {unknown[0]!r}; there are {listed(names)}")

    def _plan_tokenizer(self) -> _Tokenizer | None:
        named, own = self.inputs.export_tokenizer, self._checkpoint_tokenizer()
        if named is None and (not own or format_of(self._settings.format).holds != "tokens"):
            return _Tokenizer(self.bases[-1].tokenizer, None)
        if (done := self.plan.need(Retrieve(model=own if named is None else named), "read")) is None:
            return None
        return _Tokenizer(self.bases[-1].tokenizer if named is None else done.file(TOKENIZER), done)

    def _checkpoint_tokenizer(self) -> dict[str, Artifact]:
        """Returns the files that may hold the tokenizer of the last model's base, if that is one of transformers."""
        model, first = [*self.spec.models.values()][-1], self.bases[-1].bases[0]
        if model.base.preset or model.backend == "nanochat":
            return {}
        assert isinstance(first, BaseFiles | Initialise)
        files = first.checkpoint if isinstance(first, BaseFiles) else first.like
        assert isinstance(files, dict)
        return {name: file for name, file in files.items() if may_hold_tokenizer(name)}

    def _plan_counts(self, groups: GroupSupply, tokenizer: _Tokenizer) -> CountedGroups | None:
        """Returns the groups' census in the export's tokens, which the round may have taken already."""
        if tokenizer.counter.sha256 == self.bases[-1].tokenizer.sha256:
            for known in (self.clusters, *(self.focused.censuses[-1:] if self.focused else ())):
                if known.supply is groups:
                    return known
        return plan_census(self.plan, groups.grouping, groups.names, tokenizer.counter, self.spec.seed)

    def _plan_pool_portion(
        self, weights: Mixture, groups: GroupSupply | None, tokenizer: _Tokenizer
    ) -> tuple[Portion, dict[str, list[str]]] | None:
        """Returns what the export takes from the pool, and the groups' keywords."""
        export, shares = self._settings, None
        holds = format_of(export.format).holds
        if groups is None and self.focused and takes_focus(weights.get(self.focused.found.group.name, 0.0)):
            groups, shares = self.focused.censuses[-1].supply, list(self.focused.found.clusters.values())
        if (counted := self._plan_counts(groups or self.clusters.supply, tokenizer)) is None:
            return None
        supply, tokens = counted.supply, split_rows(export.tokens, self._general_share)[0]
        quotas = apportion([weights.get(name, 0.0) for name in supply.names], tokens)
        each_group = zip(supply.names, supply.assured_tokens, quotas, strict=True)
        covered = [(assured * self._max_epochs / quota, name, quota) for name, assured, quota in each_group if quota]
        share, name, quota = min(covered)
        if holds and share < 1:
            searched = not export.weights and export.arm in (None, "found")
            search = ", or set search.supplyTokens to search among mixtures of this size" if searched else ""
            raise BadInputError(
                f"spec.export.tokens: the chosen mixture needs {quota:,} tokens of {name}, which can be counted on for "
                f"only {share * quota:,.0f}; lower it to {int(0.999 * share * export.tokens):,}, "
                f"{'' if searched else 'or '}allow repetition with export.maxEpochs{search}"
            )
        portion = self._portion(counted, quotas, self._max_epochs).model_copy(update={"focus_shares": shares})
        return portion, {group.name: group.keywords for group in counted.groups}

    def _portion(self, counted: CountedGroups, tokens: list[int], max_epochs: float, folder: str = "") -> Portion:
        supply = counted.supply
        shards = supply.grouping.corpus.shards
        sizes = [
            GroupSize(documents=group.documents, tokens=group.tokens, assured_tokens=assured)
            for group, assured in zip(counted.groups, supply.assured_tokens, strict=True)
        ]
        return Portion(
            grouping=supply.grouping,
            files=[(f"{each.origin.source}/" if each.origin else folder) + each.shard.name for each in shards],
            names=supply.names,
            tokens=tokens,
            max_epochs=max_epochs,
            sizes=sizes,
            uris=[] if format_of(self._settings.format).holds else [each.shard.uri for each in shards],
        )

    def _step(self, portions: list[Portion], tokenizer: _Tokenizer) -> Export:
        export, kind = self._settings, format_of(self._settings.format)
        retrieved = tokenizer.retrieved if kind.holds == "tokens" else None
        return Export(
            portions=portions,
            tokenizer=tokenizer.counter,
            format=export.format,
            ranks=export.ranks if kind.by_rank else None,
            seed=self.spec.seed,
            part_tokens=part_tokens_for(export.tokens),
            by_cluster=bool(export.by_cluster),
            focused=self.focused is not None,
            has_copies=self._copies is None,
            end_token=retrieved.results.end_token if retrieved else None,
            tokenizer_files=retrieved.files_under(TOKENIZER_FOLDER) if retrieved else {},
            edition=self.plan.edition("export"),
        )

    def _plan_data(
        self, step: Export, weights: Mixture, delivery: DeliveryPlanner
    ) -> tuple[StoredFiles, dict[str, Taken], Shipped | None] | None:
        """Plans the data set's files, and plans those again that are found damaged in the store."""
        if first := self._first_export(step, weights):
            if (damaged := delivery.plan_check(first[0])) is None:
                return None
            if not damaged:
                return *first, None
        if format_of(step.format).holds:
            self.plan.journals.add(tokens_folder(step.tokenizer))
        self.plan.journals.add(step.folder)
        remade = dict[str, int]()
        while done := self._plan_files(step, remade):
            stored = StoredFiles(done.manifest, done.results.folder, done.results.files)
            if (damaged := delivery.plan_check(stored)) is None:
                return None
            if not damaged:
                return stored, done.results.taken, done.results
            step = step.changed(remade=step.remade + 1)
            remade |= dict.fromkeys(map(stem_of, damaged), step.remade)
        return None

    def _plan_files(self, step: Export, remade: dict[str, int]) -> Done[Shipped] | None:
        """Plans an export's parts only until it is finished. `gc` can then delete what they handed to each other."""
        source_bytes = sum(corpus.account.bytes for corpus in (self.scanned.pool, self.scanned.general) if corpus)
        if not is_small(step, source_bytes) and self.plan.manifest_of(step.id) is None:
            if (made := ExportParts(step, self._need, remade).make()) is None:
                return None
            step = step.changed(made=made)
        return self.plan.need(step, "export", self._settings.compute)

    def _need(self, steps: Sequence[Step[R]]) -> list[Done[R]] | None:
        return every(self.plan.need(step, "export", self._settings.compute) for step in steps)

    def _first_export(self, step: Export, weights: Mixture) -> tuple[StoredFiles, dict[str, Taken]] | None:
        if step.by_cluster or step.focused or format_of(step.format).holds != "text":
            return None
        settings = FirstExport(
            **{name: getattr(step, name) for name in ("portions", "tokenizer", "format", "ranks", "seed", "edition")},
            weights=weights,
            general_share=self._general_share,
            keywords={},
            screened_words=self._screened_words,
        )
        if (found := find_first_export(self.plan, settings, self.inputs.stored_exports)) is None:
            return None
        stored, taken = found
        supplies = {name: size.tokens for of in step.portions for name, size in zip(of.names, of.sizes, strict=True)}
        for name, each in dict(taken).items():
            # It did not count passes. Its documents show whether it repeats, and the census how far it got if not.
            repeats = each.documents / max(1, each.distinct_documents) if self._copies is not None else 0.0
            passes = repeats if repeats > 1 else each.tokens / max(1, supplies[name])
            taken = taken | {name: each.model_copy(update={"passes": passes})}
        return stored, taken

    def _data_set(self, weights: Mixture, taken: dict[str, Taken]) -> DataSet:
        export = self._settings
        data_set = DataSet(
            format=export.format,
            by_cluster=bool(export.by_cluster),
            weights=dict.fromkeys((name for name in taken if name != GENERAL), 0.0) | weights,
            general_share=self._general_share,
            taken=taken,
        )
        if not data_set.is_mixed:
            return data_set
        pool = {name: each.tokens for name, each in taken.items() if name != GENERAL}
        pool_tokens, tokens = sum(pool.values()), sum(each.tokens for each in taken.values())
        achieved = {name: count / max(1, pool_tokens) for name, count in pool.items()}
        general_share = (tokens - pool_tokens) / tokens
        return data_set.model_copy(update={"achieved_weights": achieved, "achieved_general_share": general_share})

    def _card(self, data_set: DataSet, shipped: Shipped, keywords: dict[str, list[str]]) -> Card:
        own = [*self.inputs.models.values()][-1].checkpoints
        origin = self.inputs.export_tokenizer or (own[0] if own else None)
        return Card(
            data_set=data_set,
            contents=shipped.contents,
            keywords=keywords,
            seed=self.spec.seed,
            copies=self._copies,
            screened_words=self._screened_words,
            focus=self.focused.found.group.name if self.focused else None,
            hub_tokenizer=origin.name if isinstance(origin, HubModel) else None,
        )

    @property
    def _settings(self) -> ExportSettings:
        assert self.spec.export is not None
        return self.spec.export

    @property
    def _screened_words(self) -> int | None:
        assert self.spec.evaluation is not None
        return self.spec.evaluation.overlap_words if self.spec.evaluation.decontaminate else None

    @property
    def _copies(self) -> int | None:
        accounts = [corpus.account for corpus in (self.scanned.pool, self.scanned.general) if corpus]
        counts = [account.duplicates for account in accounts if account.duplicates is not None]
        shards = self.clusters.supply.grouping.corpus.shards
        kept = len(counts) < len(accounts) or any(each.origin and each.origin.repeats for each in shards)
        return None if kept else sum(counts)

    @property
    def _general_share(self) -> float:
        return self.spec.general.share if self.spec.general and self._settings.general else 0.0

    @property
    def _max_epochs(self) -> float:
        assert self.spec.search is not None
        return self._settings.max_epochs or self.spec.search.max_epochs
