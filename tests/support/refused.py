"""Resources that `mixclimb validate` refuses, each with a part of its message, and of the API server's."""

from typing import NamedTuple

from tests.support.rounds import clustering_round, resource, tiny_arm, tiny_round
from tests.support.translations import T5, shard

NANOCHAT = {"backend": "nanochat", "base": {"preset": "d20", "pretrainTokens": "1B"}, "tokens": "1B"}
TRANSLATION = {"languages": {"source": "en", "target": "de"}, "translator": T5}
SERVED = {"backend": "openai", "model": "m", "endpoint": "http://translator/v1"}
JUDGED = {"labels": {"method": "judge", "model": "m", "endpoint": "http://judge/v1"}, "splits": [{"threshold": 0.5}]}


class Refused(NamedTuple):
    document: dict
    by_python: str
    by_server: str | None
    """None where no schema can tell. The operator then refuses it, before any Job."""


def rule(field, message):
    """Gives the API server's words for a CEL rule on that field, as far as the start of the rule's message."""
    return f'{field}: Invalid value: "object": {message}'


def _task(**fields):
    return {"evaluation": {"tasks": [{"name": "a", "uri": "a"} | fields]}}


def _alike(changes, field, message):
    return changes, message, rule(field, message)


def _sources(*sources, **pool):
    return {"pool": {"uri": None, "domainColumn": None, "sources": [*sources]} | pool, "clustering": {"clusters": None}}


_WEB, _SOURCE = {"name": "web", "uri": "a"}, "spec.pool.sources[0]"
_TASK = "spec.evaluation.tasks[0]"
_CHECKPOINT = {"preset": None, "pretrainTokens": None, "checkpoint": "a"}
_LIMITS = rule("spec", "over the clusters, search.floor must add up to less than 1, and search.ceiling to more")
_ROUNDS = [
    (
        {"clustering": {"clustres": 3}},
        "spec.clustering.clustres: unknown field; did you mean clusters?",
        'unknown field "spec.clustering.clustres"',
    ),
    (
        {"clustering": {"fine_clusters": 3}},
        "spec.clustering.fine_clusters: unknown field; did you mean fineClusters?",
        'unknown field "spec.clustering.fine_clusters"',
    ),
    (_task(wieght=2), "tasks[0].wieght: unknown field", f'unknown field "{_TASK}.wieght"'),
    _alike({"pool": {"uri": None}}, "spec.pool", "give either uri or sources"),
    _alike({"pool": {"sources": [_WEB]}}, "spec.pool", "give either uri or sources"),
    _alike({"pool": {"compute": {"devices": 1}}}, "spec.pool", "compute takes only a profile"),
    _alike(_sources(_WEB, _WEB), "spec.pool", "two sources have one name"),
    (
        _sources(_WEB, textColumn="body"),
        "textColumn does not go with sources",
        rule("spec.pool", "sources goes only with compute"),
    ),
    (_sources(_WEB | {"name": "Web 2"}), "sources[0].name: must be at most 48", "sources[0].name in body should match"),
    _alike(_sources(_WEB | {"clusters": 2, "quantiles": {"a": 2}}), _SOURCE, "clusters does not go with labelColumns"),
    _alike(_sources(_WEB | {"labelColumns": ["a", "a"]}), _SOURCE, "labelColumns and quantiles name one column"),
    _alike(_sources(_WEB | {"labelColumns": ["a"], "quantiles": {"a": 2}}), _SOURCE, "labelColumns and quantiles name"),
    _alike(_sources(_WEB | {"clusters": 13}), "spec", "a source has more clusters than clustering.fineClusters"),
    _alike(_sources(_WEB) | {"clustering": {}}, "spec", "with pool.sources, each source says how it is cut"),
    (_sources(_WEB) | {"search": {"bounds": {"wob": {}}}}, "search.bounds.wob is a cluster of no source", None),
    (_sources(_WEB | {"clusters": 2}) | {"search": {"bounds": {"web": {}}}}, "is a source of several clusters", None),
    (
        {"pool": {"uri": "https://example.org/a"}},
        "spec.pool.uri: 'https://example.org/a' is neither",
        "spec.pool.uri in body should match",
    ),
    ({"pool": "data"}, "spec.pool: must be a section", "spec.pool in body must be of type object"),
    (
        {"general": {"share": 1.5}},
        "spec.general.share: must be less than 1, but is 1.5",
        "spec.general.share in body should be less than 1",
    ),
    ({"general": {"share": float("nan")}}, "spec.general.share: ", "spec.general.share in body must be of type number"),
    (
        {"proxy": {"tokens": "1.0005K"}},
        "spec.proxy.tokens: '1.0005K' is not a number of tokens",
        "spec.proxy.tokens in body should match",
    ),
    ({"proxy": {"tokens": -1}}, "spec.proxy.tokens: must be greater", "spec.proxy.tokens in body should be greater"),
    (
        {"proxy": {"tokens": True}},
        "spec.proxy.tokens: must be a valid integer",
        "spec.proxy.tokens in body must be of type integer",
    ),
    ({"proxy": {"tokens": 100}}, "spec.proxy: tokens is 100, which is less than one batch", None),
    ({"proxy": {"training": {"batchTokens": 1000}}}, "training.batchTokens, 1000, is not a multiple", None),
    _alike({"proxy": None}, "spec", "search needs the section proxy"),
    (
        {"clustering": {"clusters": 13}},
        "clusters is 13, which is more than fineClusters, 12",
        rule("spec", "clustering.clusters is more than fineClusters"),
    ),
    (
        {"clustering": {"labelColumn": "source"}},
        "clusters does not go with labelColumn",
        rule("spec.clustering", "embedder, fineClusters, clusters and merge do not go with labelColumn"),
    ),
    _alike({"clustering": {"mergeDistance": 1.5}}, "spec.clustering", "mergeDistance goes with merge: distance"),
    _alike({"clustering": {"compute": {"devices": 8}}}, "spec.clustering", "compute takes one device"),
    (
        {"search": {"iterations": [4, 0]}},
        "spec.search.iterations[1]: must be greater",
        "spec.search.iterations[1] in body should be greater",
    ),
    ({"search": {"floor": 0.4}}, "search.floor adds up to 1.2", _LIMITS),
    ({"search": {"ceiling": 0.3}}, "search.ceiling adds up to 0.9", _LIMITS),
    ({"search": {"bounds": {"c03": {"floor": 0.1}}}}, "search.bounds.c03 is not a cluster", None),
    (
        {"search": {"objective": "accuracy"}},
        "the text task 'algebra' has no accuracy",
        rule("spec", "search.objective needs accuracies"),
    ),
    ({"target": {"compute": {"devices": 3}}}, "3 ranks cannot share a batch of 8 sequences", None),
    (
        {"target": {"backend": "nanochat"}},
        "nanochat takes a checkpoint, or pretrains d20 or d28",
        rule("spec.target", "base: nanochat takes a checkpoint"),
    ),
    (
        {"target": NANOCHAT | {"compute": {"devices": 8, "nodes": 3}}},
        "a power of two of ranks, but devices times",
        rule("spec.target", "compute: nanochat needs a power of two of ranks"),
    ),
    _alike({"target": {"backend": "command"}}, "spec.target", "command goes with backend: command"),
    (
        {"target": {"base": {"scratch": True}}},
        "either pretrainTokens or scratch",
        rule("spec.target.base", "a preset needs either pretrainTokens or scratch"),
    ),
    ({"evaluation": {"tasks": [{"name": "a"}]}}, f"{_TASK}: give uri or harness", rule(_TASK, "give uri or harness")),
    ({"target": {"seeds": 0}}, "spec.target.seeds: must be greater", "spec.target.seeds in body should be greater"),
    (
        {"target": {"domainMixtures": {"found": {"a": 1}}}},
        "takes the name of a built-in arm",
        rule("spec.target", "domainMixtures takes names"),
    ),
    (
        {"target": {"domainMixtures": {"mine": {"a": 0.5}}}},
        "spec.target.domainMixtures.mine: the weights add up",
        rule("spec.target.domainMixtures[mine]", "they must add up to 1"),
    ),
    ({"proxy": {"tokens": "0"}}, "spec.proxy.tokens: must be greater", "spec.proxy.tokens in body should match"),
    ({"redo": {"everything": 1}}, "spec.redo.everything", rule("spec", "redo takes only")),
    (
        {"pool": {"domainColumn": None}, "target": {"domainMixtures": {"a": {"b": 1}}}},
        "needs pool.domainColumn",
        rule("spec", "target.domainMixtures needs pool.domainColumn"),
    ),
    (
        {"target": {"baselines": ["uniform", "uniform"]}},
        "names one baseline twice",
        rule("spec.target", "baselines names one baseline twice"),
    ),
    _alike({"target": {"base": {"checkpoint": "a"}}}, "spec.target.base", "give one of preset, checkpoint and arm"),
    (
        {"target": NANOCHAT | {"training": {"learningRate": 0.1}}},
        "takes its rates from the checkpoint",
        rule("spec.target", "training: nanochat takes its rates"),
    ),
    _alike({"evaluation": {"tasks": []}}, "spec.evaluation", "give tasks or a suite"),
    _alike({"evaluation": {"suiteUri": "a"}}, "spec.evaluation", "suiteUri goes with suite"),
    (
        {"evaluation": {"extra": [{"name": "algebra", "uri": "a"}]}},
        "two tasks have the name",
        rule("spec.evaluation", "two tasks have one name"),
    ),
    (
        {"evaluation": {"suite": "stem", "tasks": [{"name": "arc_easy", "uri": "a"}]}},
        "two tasks have the name",
        rule("spec.evaluation", "a task has the name of one of the suite's"),
    ),
    (
        _task(use="search"),
        "no task whose use is both or verdict",
        rule("spec", "evaluation.tasks has no task whose use is both or verdict"),
    ),
    _alike(_task(stop=["x"]), _TASK, "stop goes with type: generate"),
    _alike(_task(guard=0.1, use="verdict"), _TASK, "guard goes with use: both"),
    _alike(_task(guard=0.1, weight=0), "spec.evaluation", "tasks needs one whose weight is above 0"),
    _alike(
        {"evaluation": {"extra": [{"name": "b", "uri": "b", "guard": 0.1}]}},
        "spec.evaluation",
        "an extra task takes no guard",
    ),
    _alike({"target": {"maxSeeds": 4}}, "spec.target", "seeds fixes the number of runs"),
    (
        {"target": {"baselines": ["strongest"], "domainMixtures": {"strongest": {"a": 1}}}},
        "takes the name of a built-in arm",
        rule("spec.target", "domainMixtures takes names"),
    ),
    _alike(_task(shots=2), _TASK, "shots does not go with type: text"),
    (
        {"translation": TRANSLATION},
        "needs an export that has text",
        rule("spec", "translation beside search needs an export that has text"),
    ),
    _alike(_task(use="verdict"), "spec", "evaluation.tasks has no task whose use is both or search"),
    (_task(harness="a", type="choice"), "do not go with harness", rule(_TASK, "type does not go with harness")),
    _alike(
        {"target": None, "evaluation": {"extra": [{"name": "a", "uri": "a"}]}},
        "spec",
        "evaluation.extra needs the section target",
    ),
    _alike(
        {"target": {"base": {"pretrainTokens": None, "scratch": True, "expectedLoss": 1}}},
        "spec.target.base",
        "expectedLoss does not go with scratch",
    ),
    _alike(
        {"target": NANOCHAT | {"base": _CHECKPOINT, "training": {"context": 128}}},
        "spec.target",
        "training: nanochat takes context and batchTokens from the checkpoint",
    ),
    _alike({"search": None}, "spec", "target needs the section search"),
    _alike({"search": None, "target": None, "focus": {"tokens": "1M"}}, "spec", "focus needs the section search"),
    _alike(
        {"focus": {"tokens": "1M"}, "evaluation": {"decontaminate": False}},
        "spec",
        "focus needs evaluation.decontaminate",
    ),
    ({"focus": {"tokens": "1M"}, "export": {"tokens": "2M"}}, "raise focus.tokens to 2,000,000", None),
    ({"focus": {"tokens": "1M"}, "export": {"tokens": "900K", "general": False}}, "export.tokens to 750,000", None),
    _alike({"evaluation": None}, "spec", "proxy needs the section evaluation"),
    _alike({"export": {"tokens": "1M", "arm": "natural"}}, "spec", "export.arm names no arm of the round"),
    _alike({"export": {"tokens": "1M", "arm": "found-2"}}, "spec", "export.arm names no arm of the round"),
    _alike({"export": {"tokens": "1M", "arm": "found", "weights": {"c00": 1}}}, "spec.export", "give arm or weights"),
    _alike({"export": {"tokens": "1M", "format": "nanochat", "byCluster": True}}, "spec.export", "byCluster does not"),
    _alike({"export": {"tokens": "1M", "compute": {"devices": 1}}}, "spec.export", "compute takes only a profile"),
    _alike({"export": {"tokens": "1M", "format": "olmo"}, "translation": TRANSLATION}, "spec", "translation beside"),
    _alike({"search": None, "target": None, "export": {"tokens": "1M"}}, "spec", "export needs the section search"),
    _alike({"clustering": None, "translation": TRANSLATION}, "spec", "proxy needs the section clustering"),
]
_SHARDS = [
    (
        T5,
        {"shard": {"index": 2, "count": 2}},
        "must be less than count",
        rule("spec.shard", "index must be less than count"),
    ),
    (
        T5,
        {"languages": {"target": "en"}},
        "the same language",
        rule("spec.languages", "source and target are the same"),
    ),
    (T5 | {"endpoint": "http://a/v1"}, *_alike({}, "spec.translator", "endpoint goes with the openai backend")),
    (
        T5 | {"instructions": "a"},
        {},
        "go with the openai backend",
        rule("spec.translator", "revision and instructions go with"),
    ),
    (T5 | {"options": {"a": 1}}, *_alike({}, "spec.translator", "options goes with the openai backend")),
    (SERVED | {"options": {"stream": True}}, {}, "spec.translator.options: stream cannot be set here", None),
    (
        T5,
        *_alike(
            {"filter": JUDGED | {"labels": {"method": "file", "options": {"a": 1}}}},
            "spec.filter.labels",
            "options goes with method: judge",
        ),
    ),
    (SERVED | {"beams": 2}, *_alike({}, "spec.translator", "beams goes with")),
    (
        SERVED | {"endpoint": "https://me:key@translator/v1"},
        {},
        "spec.translator.endpoint",
        "spec.translator.endpoint in body should match",
    ),
    (
        SERVED,
        {"compute": {"devices": 1}},
        "whose server has the devices",
        rule("spec", "compute.devices does not go with the openai backend"),
    ),
    (T5, *_alike({"output": {"compute": {"devices": 1}}}, "spec.output", "compute takes only a profile")),
    (T5, *_alike({"chunking": {"short": {"upToTokens": 4096}}}, "spec.chunking", "upToTokens must rise")),
    (
        T5,
        *_alike(
            {"filter": JUDGED | {"labels": {"method": "judge"}}},
            "spec.filter.labels",
            "a judge needs endpoint and model",
        ),
    ),
    (
        T5,
        *_alike(
            {"filter": JUDGED | {"labels": {"method": "cometkiwi", "uri": "a"}}},
            "spec.filter.labels",
            "uri goes with method: file",
        ),
    ),
    (
        T5,
        *_alike(
            {"filter": JUDGED | {"splits": [{"threshold": 1}, {"threshold": 1.0}]}},
            "spec.filter",
            "two splits have one threshold",
        ),
    ),
]
_OTHERS = [
    _alike(clustering_round("data", keep={"round": "a"}), "spec", "keep needs the section proxy"),
    _alike(resource("MixtureRound", "a", {"pool": {"uri": "a"}}), "spec", "a round needs clustering or translation"),
    (
        resource("ProxyExperiment", "a", {"round": "r", "weights": {"a": 0.5}}),
        "the weights add up to 0.5",
        rule("spec.weights", "they must add up to 1"),
    ),
    _alike(resource("TargetArm", "a", {"round": "r"}), "spec", "round needs weights"),
    (
        resource("TargetArm", "a", {"round": "r", "weights": {"a": 1}, "tokens": 9}),
        "tokens does not go with round",
        rule("spec", "round goes only with weights and seeds"),
    ),
    _alike(tiny_arm("data", round="r"), "spec", "give either round or data"),
    _alike(tiny_arm("data", **_task(guard=0.1)), "spec", "a guard goes in a round"),
    *(
        _alike(tiny_arm("data", **{field: None}), "spec", f"data needs {field}")
        for field in ("tokens", "base", "evaluation")
    ),
    (
        tiny_arm("data", weights={"a": 1}),
        "weights does not go with data",
        rule("spec", "weights and setup do not go with data"),
    ),
    (
        tiny_arm("data", base={"preset": None, "scratch": None, "arm": "arm"}),
        "names this arm itself",
        rule("<nil>", "spec.base.arm names this arm itself"),
    ),
    (tiny_round("data", name="a" * 64), "metadata.name", "metadata.name: Too long"),
    (
        clustering_round("data", clustering=None, general={"uri": "a"}, translation=TRANSLATION),
        "the section clustering",
        rule("spec", "general, evaluation and pool.quality need the section clustering"),
    ),
]
REFUSED = [
    *(Refused(tiny_round("data", **changes), *messages) for changes, *messages in _ROUNDS),
    *(Refused(shard("data", translator, **changes), *messages) for translator, changes, *messages in _SHARDS),
    *map(Refused._make, _OTHERS),
]
