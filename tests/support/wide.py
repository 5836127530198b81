"""A translation of many shards, whose results are made up and put in a real store."""

from mixclimb.api.load import parse_resource
from mixclimb.store.traffic import in_parallel
from tests.support.made_up import MadeUpStore, listed, resolved
from tests.support.refused import JUDGED, SERVED
from tests.support.rounds import resource


class WideRound:
    """Has four finished steps for each shard, and wants one more: the last shard's output."""

    def __init__(self, store, shards):
        translation = {"languages": {"source": "en", "target": "de"}, "translator": SERVED, "shards": shards}
        translation["filter"] = JUDGED
        self.document = resource(
            "MixtureRound", "wide", {"pool": {"uri": "s3://data/pool"}, "translation": translation}
        )
        self.resource, pool = parse_resource(self.document), listed("s3://data/pool", shards // 10)
        self.inputs = resolved(self.resource.spec).model_copy(update={"pool": pool})
        # One plan then has every shard.
        at_once = {"translation": translation | {"parallelism": min(shards, 500)}}
        (made_up := MadeUpStore()).run(self.document | {"spec": self.document["spec"] | at_once}, pool=pool)
        *self.finished, self.last = made_up.manifests.values()
        in_parallel(store.publish, self.finished)

    def resolving(self, step):
        """Makes up the manifest of a Job that lists the round's inputs."""
        return self.last.model_copy(update={"step": step, "results": self.inputs.model_dump(mode="json")})
