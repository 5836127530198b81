"""Resources that `mixclimb validate` refuses, each with a part of its message. The API server must refuse them too."""

from tests.support.rounds import resource, tiny_arm, tiny_round
from tests.support.translations import T5, shard

NANOCHAT = {"backend": "nanochat", "base": {"preset": "d20", "pretrainTokens": "1B"}, "tokens": "1B"}
TRANSLATION = {"languages": {"source": "en", "target": "de"}, "translator": T5}
SERVED = {"backend": "openai", "model": "m", "endpoint": "http://translator/v1"}
JUDGED = {"labels": {"method": "judge", "model": "m", "endpoint": "http://judge/v1"}, "splits": [{"threshold": 0.5}]}

_ROUNDS = [
    ({"clustering": {"clustres": 3}}, "spec.clustering.clustres: unknown field; did you mean clusters?"),
    (
        {"clustering": {"fine_clusters": 3}},
        "spec.clustering.fine_clusters: unknown field; did you mean fineClusters?",
    ),
    ({"evaluation": {"tasks": [{"name": "a", "uri": "a", "wieght": 2}]}}, "tasks[0].wieght: unknown field"),
    ({"pool": {"uri": None}}, "spec.pool.uri: this field is required"),
    ({"pool": {"uri": "https://example.org/a"}}, "spec.pool.uri: 'https://example.org/a' is neither"),
    ({"pool": "data"}, "spec.pool: must be a section"),
    ({"general": {"share": 1.5}}, "spec.general.share: must be less than 1, but is 1.5"),
    ({"general": {"share": float("nan")}}, "spec.general.share: "),
    ({"proxy": {"tokens": "1.0005K"}}, "spec.proxy.tokens: '1.0005K' is not a number of tokens"),
    ({"proxy": {"tokens": -1}}, "spec.proxy.tokens: must be greater"),
    ({"proxy": {"tokens": True}}, "spec.proxy.tokens: must be a valid integer"),
    ({"proxy": {"tokens": 100}}, "spec.proxy: tokens is 100, which is less than one batch"),
    ({"proxy": {"training": {"batchTokens": 1000}}}, "training.batchTokens, 1000, is not a multiple"),
    ({"proxy": None}, "search needs the section proxy"),
    ({"clustering": {"clusters": 13}}, "clusters is 13, which is more than fineClusters, 12"),
    ({"clustering": {"labelColumn": "source"}}, "clusters does not go with labelColumn"),
    ({"clustering": {"mergeDistance": 1.5}}, "mergeDistance goes with merge: distance"),
    ({"clustering": {"compute": {"devices": 8}}}, "compute takes one device"),
    ({"search": {"iterations": [4, 0]}}, "spec.search.iterations[1]: must be greater"),
    ({"search": {"floor": 0.4}}, "search.floor adds up to 1.2"),
    ({"search": {"ceiling": 0.3}}, "search.ceiling adds up to 0.9"),
    ({"search": {"bounds": {"c03": {"floor": 0.1}}}}, "search.bounds.c03 is not a cluster"),
    ({"search": {"objective": "accuracy"}}, "the text task 'algebra' has no accuracy"),
    ({"target": {"compute": {"devices": 3}}}, "3 ranks cannot share a batch of 8 sequences"),
    ({"target": {"backend": "nanochat"}}, "nanochat takes a checkpoint, or pretrains d20 or d28"),
    ({"target": NANOCHAT | {"compute": {"devices": 8, "nodes": 3}}}, "a power of two of ranks, but devices times"),
    ({"target": {"backend": "command"}}, "command goes with backend: command"),
    ({"target": {"base": {"scratch": True}}}, "either pretrainTokens or scratch"),
    ({"evaluation": {"tasks": [{"name": "a"}]}}, "spec.evaluation.tasks[0]: give uri or harness"),
    ({"target": {"seeds": 0}}, "spec.target.seeds: must be greater"),
    ({"target": {"domainMixtures": {"found": {"a": 1}}}}, "takes the name of a built-in arm"),
    ({"target": {"domainMixtures": {"mine": {"a": 0.5}}}}, "spec.target.domainMixtures.mine: the weights add up"),
    ({"proxy": {"tokens": "0"}}, "spec.proxy.tokens: must be greater"),
    ({"redo": {"everything": 1}}, "spec.redo.everything"),
    ({"pool": {"domainColumn": None}, "target": {"domainMixtures": {"a": {"b": 1}}}}, "needs pool.domainColumn"),
    ({"target": {"baselines": ["uniform", "uniform"]}}, "names one baseline twice"),
    ({"target": {"base": {"checkpoint": "a"}}}, "give one of preset, checkpoint and arm"),
    ({"target": NANOCHAT | {"training": {"learningRate": 0.1}}}, "takes its rates from the checkpoint"),
    ({"evaluation": {"tasks": []}}, "give tasks or a suite"),
    ({"evaluation": {"suiteUri": "a"}}, "suiteUri goes with suite"),
    ({"evaluation": {"extra": [{"name": "algebra", "uri": "a"}]}}, "two tasks have the name"),
    ({"evaluation": {"suite": "stem", "tasks": [{"name": "arc_easy", "uri": "a"}]}}, "two tasks have the name"),
    ({"evaluation": {"tasks": [{"name": "a", "uri": "a", "use": "search"}]}}, "no task whose use is both or verdict"),
    ({"evaluation": {"tasks": [{"name": "a", "uri": "a", "stop": ["x"]}]}}, "stop goes with type: generate"),
    ({"evaluation": {"tasks": [{"name": "a", "uri": "a", "shots": 2}]}}, "shots does not go with type: text"),
    ({"translation": TRANSLATION}, "needs an export that has text"),
]
_SHARDS = [
    (T5, {"shard": {"index": 2, "count": 2}}, "must be less than count"),
    (T5, {"languages": {"target": "en"}}, "the same language"),
    (T5 | {"endpoint": "http://a/v1"}, {}, "endpoint goes with the openai backend"),
    (T5 | {"instructions": "a"}, {}, "go with the openai backend"),
    (SERVED | {"beams": 2}, {}, "beams goes with"),
    (SERVED | {"endpoint": "https://me:key@translator/v1"}, {}, "spec.translator.endpoint"),
    (SERVED, {"compute": {"devices": 1}}, "whose server has the devices"),
    (T5, {"chunking": {"short": {"upToTokens": 4096}}}, "upToTokens must rise"),
    (T5, {"filter": JUDGED | {"labels": {"method": "judge"}}}, "a judge needs endpoint and model"),
    (T5, {"filter": JUDGED | {"labels": {"method": "cometkiwi", "uri": "a"}}}, "uri goes with method: file"),
    (T5, {"filter": JUDGED | {"splits": [{"threshold": 1}, {"threshold": 1.0}]}}, "two splits have one threshold"),
]
REFUSED = [
    *((tiny_round("data", **changes), message) for changes, message in _ROUNDS),
    *((shard("data", translator, **changes), message) for translator, changes, message in _SHARDS),
    (resource("MixtureRound", "a", {"pool": {"uri": "a"}}), "a round needs clustering or translation"),
    (resource("ProxyExperiment", "a", {"round": "r", "weights": {"a": 0.5}}), "the weights add up to 0.5"),
    (resource("TargetArm", "a", {"round": "r"}), "round needs weights"),
    (resource("TargetArm", "a", {"round": "r", "weights": {"a": 1}, "tokens": 9}), "tokens does not go with round"),
    (tiny_arm("data", round="r"), "give either round or data"),
    (tiny_arm("data", tokens=None), "data needs tokens"),
    (tiny_arm("data", base={"preset": None, "scratch": None, "arm": "arm"}), "names this arm itself"),
    (tiny_round("data", name="a" * 64), "metadata.name"),
]
BEYOND_A_SCHEMA = ("less than one batch", "is not a multiple", "cannot share a batch", "is not a cluster")
"""The operator refuses these, before any Job."""
