"""Plans the check of a stored export, its card, and its copy in the user's folder."""

from dataclasses import dataclass

from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.export.contents import Card
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.deliver import Deliver, StoredExport, Transfer, Verify
from mixclimb.steps.export_parts import bundles
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved
from mixclimb.store.records import Copies, Manifest

PART_BYTES = 4_000_000_000
"""How much one step copies or checks."""


@dataclass(frozen=True)
class StoredFiles:
    """A finished export in the store."""

    manifest: Manifest
    folder: str
    files: Copies


@dataclass(frozen=True)
class DeliveryPlanner:
    plan: Plan
    inputs: Resolved
    compute: Compute | None

    def listed(self, stored: StoredFiles) -> StoredExport:
        """Returns what the store's listing showed. An export that it lacks was made after it."""
        return self.inputs.stored_exports.get(f"{stored.manifest.step}/{stored.manifest.attempt}", StoredExport())

    def plan_check(self, stored: StoredFiles) -> list[str] | None:
        """Returns the export's damaged files, once those whose listing has changed have been read."""
        listed = self.listed(stored)
        doubtful = {name: stored.files[name].model_copy(update={"etag": tag}) for name, tag in listed.doubtful.items()}
        steps = (Verify(folder=stored.folder, files=files) for files in _parts(doubtful))
        if (verified := every(self.plan.need(step, "export", self.compute) for step in steps)) is None:
            return None
        return [*listed.damaged, *(name for done in verified for name in done.results.damaged)]

    def plan_delivery(self, name: str, stored: StoredFiles, card: Card | None) -> str | None:
        """Returns where the user finds the export, once its data is there. An export of 0.1.0 has a card of its own.

        The first delivery writes the card as it then stands. If the arms end later, a second one writes only the card.
        """
        plan, destination, digest = self.plan, self.inputs.destination, stored.manifest.step
        uri, key = destination.uri if destination else plan.uri(stored.folder), key_of(card) if card else None
        has_data = destination is None or destination.holds == digest
        step = Deliver(
            folder=stored.folder,
            files=stored.files,
            digest=digest,
            destination=destination,
            looked=self.inputs.looked,
            round=name,
        )
        was_described = (destination or self.listed(stored)).card == key
        if has_data and was_described and not plan.manifest_of(plan.in_edition(step, "export").id):
            return uri
        if not has_data and len(_parts(stored.files)) > 1 and not self._plan_transfers(step, uri):
            return None
        if (first := plan.need(step.changed(card=card), "export", self.compute)) is None:
            return uri if has_data else None
        if card and first.results.card != key and not card.data_set.standing.pending:
            plan.need(step.changed(card=card, rewrites=key), "export", self.compute)
        return uri

    def _plan_transfers(self, step: Deliver, uri: str) -> bool:
        if (cleared := self.plan.need(step.changed(clears=True), "export", self.compute)) is None:
            return False
        steps = (
            Transfer(folder=step.folder, files=files, digest=step.digest, destination=uri, looked=step.looked)
            for files in _parts({name: step.files[name] for name in cleared.results.missing})
        )
        return every(self.plan.need(each, "export", self.compute) for each in steps) is not None


def _parts(files: Copies) -> list[Copies]:
    return list(map(dict, bundles(((name, file), [file.size / PART_BYTES]) for name, file in files.items())))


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
