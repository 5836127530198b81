"""The size of each source of a pool, and what reading and embedding it has yet to cost."""

from mixclimb.api.data import NamedSource, PoolSource
from mixclimb.api.fields import Record
from mixclimb.api.resources import RoundSpec
from mixclimb.corpus import costs
from mixclimb.corpus.reading import Reading
from mixclimb.plan.inputs import plan_source_scans
from mixclimb.plan.plan import Plan
from mixclimb.steps.embed import Embed
from mixclimb.steps.read import Scan, Scanned
from mixclimb.steps.refs import Shard
from mixclimb.steps.resolve import Resolved
from mixclimb.store.files import Entry


class SourceOutlook(Record):
    name: str
    """A pool without named sources is the one source `pool`."""
    files: int
    documents: int
    bytes: int
    """The bytes of its text. Like the documents, they include the copies that a round will drop."""
    exact: bool
    """False if the documents and bytes of the files to read are estimated from a sample."""
    files_to_read: int
    documents_to_embed: int
    reading_hours: float
    """The hours of one core, like those of embedding."""
    embedding_hours: float | None
    """None if the speed of the embedder, or of its device, is unknown."""


def outlook_of(source: PoolSource, spec: RoundSpec, inputs: Resolved, plan: Plan) -> SourceOutlook:
    """Sizes a source by its stored scans, and by a sample of the files that have none."""
    from mixclimb.corpus.extent import estimate  # It needs the engine extra.

    own = Plan(plan.manifest_of, plan.store_root, editions=plan.editions)
    plan_source_scans(own, spec, source, inputs)
    scans = [Scanned.model_validate(manifest.results) for manifest in map(plan.manifest_of, own.finished) if manifest]
    shards = [shard for scan in scans for shard in scan.shards]
    unread = [file for work in own.wanted.values() if isinstance(work.step, Scan) for file in work.step.files]
    new = estimate({file.name: Entry(file.uri, file.size, file.etag, 0) for file in unread}, Reading.of(source))
    named = source if isinstance(source, NamedSource) else None
    hours: float | None = 0
    to_embed = 0
    if spec.clustering and (named.clusters if named else spec.embeds):
        to_embed = new.documents + sum(each.documents for each in shards if _awaits(each, source, inputs, plan))
        hours = costs.hours_to_embed(to_embed, spec.clustering.embedder, spec.clustering.compute)
    return SourceOutlook(
        name=named.name if named else "pool",
        files=len(inputs.files_of(named.name) if named else inputs.pool),
        documents=new.documents + sum(shard.documents for shard in shards),
        bytes=new.bytes + sum(scan.bytes for scan in scans),
        exact=new.is_exact,
        files_to_read=len(unread),
        documents_to_embed=to_embed,
        reading_hours=costs.hours_to_read(new.bytes),
        embedding_hours=hours,
    )


def _awaits(shard: Shard, source: PoolSource, inputs: Resolved, plan: Plan) -> bool:
    """Tells whether a shard that has been read is yet to be embedded."""
    assert inputs.embedder is not None
    embed = Embed(shard=shard, reading=Reading.of(source), embedder=inputs.embedder, accelerator=False)
    step = plan.in_edition(embed, "cluster").id
    # A plan that has come so far leaves out the shards that hold only copies.
    return step in plan.wanted if "cluster" in plan.progress() else plan.manifest_of(step) is None
