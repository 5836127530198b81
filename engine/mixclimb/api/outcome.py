"""What a round found: the object behind `--json`, the report and the status."""

from mixclimb.api.corpus_findings import Cluster, CorpusAccount, MergeAudit, TaskSize, token_shares
from mixclimb.api.fields import Mixture, Record
from mixclimb.api.run_findings import Arm, FailedTrial, Scores, Selection, Trial, Verdict
from mixclimb.api.search import Objective
from mixclimb.api.translation_findings import TranslationOutcome


class Findings(Record):
    """A running round has only the first of them."""

    objective: Objective = "loss"
    pool: CorpusAccount | None = None
    general: CorpusAccount | None = None
    merge: MergeAudit | None = None
    clusters: list[Cluster] = []
    tasks: list[TaskSize] = []
    bases: dict[str, Scores] = {}
    """The untouched proxy on the search's examples, and the untouched target on the verdicts'."""
    trials: list[Trial] = []
    failed_trials: list[FailedTrial] = []
    table: str | None = None
    """The proxy runs as CSV."""
    selection: Selection | None = None
    arms: list[Arm] = []
    verdicts: list[Verdict] = []
    export: str | None = None
    """The folder of the exported data set."""
    translation: TranslationOutcome | None = None

    @property
    def shares(self) -> Mixture:
        """Each cluster's, of the pool's tokens."""
        return token_shares(self.clusters)


class RoundOutcome(Findings):
    report: str
