"""The steps that check a stored export, describe it, and copy it out of the store."""

from mixclimb.errors import blaming
from mixclimb.export.card import descriptions
from mixclimb.report.export import explain_standing
from mixclimb.run.resolve.export_folder import copy_files, fill_export_folder
from mixclimb.run.resolve.stored_exports import describe_in_the_store
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.deliver import Deliver, Delivered, Transfer, Verified, Verify
from mixclimb.steps.keys import key_of
from mixclimb.store.delivery import is_intact


def verify(step: Verify, workspace: Workspace) -> Verified:
    store, damaged = workspace.store, []
    for done, (name, copy) in enumerate(step.files.items(), 1):
        entry = store.files.stat(store.uri(f"{step.folder}/{name}"))
        damaged += [] if is_intact(entry, copy.model_copy(update={"etag": None})) else [name]
        workspace.progress(done / len(step.files))
    return Verified(damaged=damaged)


def deliver(step: Deliver, workspace: Workspace) -> Delivered:
    texts, card = {}, None
    if step.card:
        root = step.destination.uri if step.destination else workspace.store.uri(step.folder)
        texts, card = descriptions(step.card, root, explain_standing(step.card.data_set.standing)), key_of(step.card)
    if step.destination is None:
        describe_in_the_store(step, texts, card, workspace)
        return Delivered(card=card)
    with blaming("spec.export.uri"):
        return Delivered(card=card, missing=fill_export_folder(step, texts, card, workspace))


def transfer(step: Transfer, workspace: Workspace) -> NoResults:
    with blaming("spec.export.uri"):
        copy_files(step, workspace)
    return NoResults()
