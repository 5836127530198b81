"""The stages of the work, and the fields by which any resource's work is steered."""

from typing import Annotated, Literal

from pydantic import Field

from mixclimb.api.fields import Section

_WorkStage = Literal["read", "cluster", "focus", "decks", "bases", "search", "arms", "export", "translate", "filter"]
Redoable = Literal["all", _WorkStage]
Stage = Literal["resolve", _WorkStage, "report"]
Editions = dict[Redoable, int]

STAGE_OF_CHILD: dict[str, Stage] = {"ProxyExperiment": "search", "TargetArm": "arms", "TranslationShard": "translate"}


class Controls(Section):
    suspend: bool = False
    """Pauses the work. Runs save their state and stop, and go on from there when this is false again."""
    redo: Annotated[dict[Redoable, Annotated[int, Field(ge=0, le=10**9)]], Field(max_length=16)] = {}
    """Raise a stage's number, as in {arms: 1}, to have it done again. all stands for every stage."""


def raised(editions: Editions, stages: list[Redoable]) -> Editions:
    """Returns the editions with each of these stages one higher, so that it is done again."""
    return editions | {stage: editions.get(stage, 0) + 1 for stage in stages}
