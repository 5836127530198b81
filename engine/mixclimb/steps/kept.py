"""What a round leaves for a later one to keep. Each thing is filed under the settings that it was made with."""

from mixclimb.api.controls import Editions
from mixclimb.api.fields import Record
from mixclimb.steps.cluster import Fitted
from mixclimb.steps.refs import Artifact
from mixclimb.steps.sources import Edges


class KeptBase(Record):
    key: str
    """That of the step which trained it. It names the base in a protocol."""
    checkpoint: dict[str, Artifact]
    optimiser: Artifact | None
    screened_for: list[str]
    """The digests of the tasks' examples that were kept out of its training."""


class KeptCentroids(Record):
    centroids: dict[str, Artifact]
    fitted: Fitted
    shards: list[str]
    """The start of the digest of each shard that they were fitted on."""
    merge: str
    """The id of the step that first merged them."""
    groups: Artifact
    names: list[str]


class Keepable(Record):
    editions: Editions = {}
    listings: list[str] = []
    """A digest for each corpus whose files were found to have the columns that it names."""
    tokenizers: dict[str, Artifact] = {}
    bases: dict[str, KeptBase] = {}
    centroids: dict[str, KeptCentroids] = {}
    quantiles: dict[str, Edges] = {}
