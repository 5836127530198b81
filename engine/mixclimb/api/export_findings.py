"""What a round exported, and which of its verdicts hold for that."""

from mixclimb.api.data import ExportFormat
from mixclimb.api.fields import Mixture, Record
from mixclimb.api.run_findings import Verdict

GENERAL = "(general)"
"""The name of the general data among an export's groups."""


def trainer_repeats(name: ExportFormat, by_cluster: bool) -> bool:
    """Tells whether a group that is too small is repeated by the trainer, and not in the export's files.

    nanotron fails at the end of a folder, where the others start it again.
    """
    return name == "weights" or (by_cluster and name != "datatrove")


class Taken(Record):
    """What the training part has of one group."""

    wanted: int
    """The tokens that its weight asks for."""
    tokens: int
    """The tokens in the files. In the format weights, an estimate of all that may be trained on."""
    documents: int
    distinct_documents: int
    """The number of texts that differ in more than their spacing. The format weights compares no texts."""
    passes: float = 0.0
    """How often a run on the export passes over the whole group. At most 1 means that nothing is repeated."""


class Standing(Record):
    """The verdicts that hold for a data set, or why none does."""

    arm: str | None = None
    """The arm that has its weights."""
    verdicts: list[Verdict] = []
    reason: str | None = None
    pending: bool = False
    """Whether the arms have yet to finish."""


class DataSet(Record):
    format: ExportFormat
    by_cluster: bool = False
    weights: Mixture
    """Shares of the tokens that come from the pool."""
    general_share: float
    achieved_weights: Mixture = {}
    """The same shares as whole documents made them. Empty where the trainer does the mixing."""
    achieved_general_share: float | None = None
    taken: dict[str, Taken]
    standing: Standing = Standing()

    @property
    def shares(self) -> Mixture:
        """Returns each group's share of all tokens, the general data among them."""
        pool = {name: weight * (1 - self.general_share) for name, weight in self.weights.items()}
        return pool | {GENERAL: self.general_share} if self.general_share else pool

    @property
    def is_mixed(self) -> bool:
        """Tells whether its files are the mixture already, so that the trainer has nothing to blend."""
        return self.format != "weights" and not self.by_cluster
