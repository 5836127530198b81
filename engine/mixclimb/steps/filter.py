"""The steps that label and score a translation."""

from typing import Annotated, Self

from mixclimb.api.fields import Record
from mixclimb.api.options import Options
from mixclimb.api.translation import Labels, Languages, Served
from mixclimb.api.translation_findings import QualityFit
from mixclimb.environment import JUDGE_KEY_VARIABLE
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED, key_of
from mixclimb.steps.refs import Artifact, ListedFile, OnAccelerator
from mixclimb.steps.translate import Clusters, TranslatedShare

PILOT = "pilot.jsonl"
QUALITY_MODEL = "quality.txt"
SCORES = "scores.npy"


class Shortlist(Step[NoResults]):
    """Draws one part's documents for the quality pilot."""

    reports_progress = True

    part: TranslatedShare
    clusters: Clusters
    count: int
    labelled: list[ListedFile]
    """The user's files of labels. If there are any, it draws among the documents that they label."""
    names: str | None = None
    """`Share.names`, where a user reads the ids. A judge never sees them, and is not asked again for a new name."""


class Gather(Step[NoResults]):
    """Puts the pilot in one file, for a user to label."""

    pilots: list[Artifact]


class JudgeRef(Record):
    name: str
    server: Annotated[Served, UNKEYED]
    weights: str | None = None
    """What the server says it serves, unless that is the first that the store has seen under this name."""
    options: Options | None = None

    @classmethod
    def of(cls, labels: Labels, weights: str | None = None) -> Self:
        return cls(name=str(labels.model), server=labels.as_served(), weights=weights, options=labels.options or None)

    def use(self, languages: Languages) -> str:
        """Names the store's record of the weights that have done this work."""
        return key_of(languages, "judge", self.name)[:32]


class Grade(Step[NoResults]):
    """Labels the pilot, with a judge or with the COMET model of this name."""

    secrets = (JUDGE_KEY_VARIABLE,)

    pilots: list[Artifact]
    labeller: JudgeRef | str
    languages: Languages
    accelerator: OnAccelerator


class Imitate(Step[QualityFit]):
    """Fits the quality model."""

    pilots: list[Artifact]
    language: str
    with_source: bool
    seed: int


class Score(Step[NoResults]):
    """Scores one part's translations with the quality model."""

    reports_progress = True

    part: TranslatedShare
    model: Artifact
    language: str
    with_source: bool
