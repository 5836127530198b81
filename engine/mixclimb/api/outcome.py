"""What a round found: the object behind `--json`, the report and the status."""

from mixclimb.api.corpus_findings import (
    Cluster,
    CorpusAccount,
    FocusSet,
    KeptThings,
    MergeAudit,
    SourceAccount,
    TaskSize,
)
from mixclimb.api.export_findings import DataSet
from mixclimb.api.fields import Mixture, Record
from mixclimb.api.run_findings import Arm, EarlierPool, FailedTrial, Scores, Selection, Trial, Verdict
from mixclimb.api.search import Objective
from mixclimb.api.translation_findings import TranslationOutcome


class Findings(Record):
    """What a round has found so far. The later fields stay empty until it comes to their stages."""

    objective: Objective = "loss"
    pool: CorpusAccount | None = None
    general: CorpusAccount | None = None
    merge: MergeAudit | None = None
    """None for a pool of named sources, which each have their own."""
    sources: list[SourceAccount] = []
    kept: KeptThings | None = None
    clusters: list[Cluster] = []
    focus: FocusSet | None = None
    tasks: list[TaskSize] = []
    bases: dict[str, Scores] = {}
    """The scores of the untouched proxy on the search's examples, and of the untouched target on the verdicts'."""
    trials: list[Trial] = []
    failed_trials: list[FailedTrial] = []
    earlier_pools: list[EarlierPool] = []
    """Their runs are not among the trials, with which they cannot be compared."""
    table: str | None = None
    """The proxy runs as CSV."""
    selection: Selection | None = None
    arms: list[Arm] = []
    on_proxy: dict[str, float] = {}
    """The proxy's loss on each arm's mixture, and on each that strongest was chosen from."""
    verdicts: list[Verdict] = []
    export: str | None = None
    """The folder of the exported data set."""
    data_set: DataSet | None = None
    """What is in that folder."""
    translation: TranslationOutcome | None = None

    @property
    def shares(self) -> Mixture:
        """Returns each group's share of the pool's tokens. The chosen documents count in their clusters as well."""
        total = sum(cluster.tokens for cluster in self.clusters)
        return {group.name: group.tokens / total for group in self.groups}

    @property
    def groups(self) -> list[Cluster]:
        """Returns all that a mixture weighs: the clusters, and any chosen documents."""
        return [*self.clusters, self.focus.group] if self.focus else self.clusters


class RoundOutcome(Findings):
    report: str
