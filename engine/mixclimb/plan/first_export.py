"""Finds the export that 0.1.0 finished for a round, which then stands for the round's export as it is."""

from mixclimb.api.data import ExportFormat
from mixclimb.api.export_findings import Taken
from mixclimb.api.fields import Mixture, Record
from mixclimb.plan.delivery import StoredFiles
from mixclimb.plan.plan import Plan
from mixclimb.steps.deliver import StoredExport, files_of_export
from mixclimb.steps.export import Portion
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact


class FirstExport(Record):
    """The settings of the export step of 0.1.0."""

    portions: list[Portion]
    weights: Mixture
    general_share: float
    keywords: dict[str, list[str]]
    screened_words: int | None
    tokenizer: Artifact
    format: ExportFormat
    ranks: int | None
    seed: int
    edition: int = 0

    @property
    def id(self) -> str:
        return f"export-{key_of(self, 'export', 1)[:32]}"


def find_first_export(
    plan: Plan, settings: FirstExport, exports: dict[str, StoredExport]
) -> tuple[StoredFiles, dict[str, Taken]] | None:
    """Returns the export with these settings, and what it has of each group.

    Its key holds the keywords that the census of 0.1.0 gave, so each stored export is tried with its own.
    """
    portions = [portion.model_copy(update={"sizes": []}) for portion in settings.portions]
    for name, stored in exports.items():
        if stored.first is None:
            continue
        step = settings.model_copy(update={"portions": portions, "keywords": stored.first.keywords}).id
        if name.startswith(f"{step}/") and (manifest := plan.manifest_of(step)):
            plan.finished.setdefault(step, "export")
            return StoredFiles(manifest, *files_of_export(manifest)), stored.first.taken
    return None
