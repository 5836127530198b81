"""What a key does and does not depend on."""

from mixclimb.corpus.reading import Reading
from mixclimb.steps.decks import Tokenizer
from mixclimb.steps.refs import Artifact, Corpus, IndexedShard, Shard


def test_a_key_never_changes_and_ignores_where_its_inputs_are():
    def step(place, digest="ab"):
        shard = Shard(uri=place, name=place, sha256=digest, documents=3)
        shards = [IndexedShard(shard=shard, index=Artifact(path=place, sha256="cd"))]
        corpus = Corpus(shards=shards, reading=Reading(text_column="text"))
        return Tokenizer(corpus=corpus, vocabulary=300, seed=0)

    assert step("here").id == step("there").id == "tokenizer-7f3539a6caee10cf49a3c1c72d4fcb6a"
    assert step("here", digest="ef").id != step("here").id
