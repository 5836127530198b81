"""The models' checks across fields, in CEL, so that `kubectl apply` refuses what `mixclimb validate` does.

A test applies every refused spec to a real API server. What takes arithmetic on token counts is left to the operator.
"""

import json
from typing import get_args

from mixclimb.api.controls import Redoable
from mixclimb.api.data import TEXT_FORMATS, Clustering
from mixclimb.api.evaluation import DEFAULT_STOP, GUARD_NEEDS_BOTH
from mixclimb.api.presets import NANOCHAT_PRESETS
from mixclimb.api.resources import GUARD_NEEDS_A_ROUND, SECTION_NEEDS, UNSCREENED_FOCUS
from mixclimb.api.schema import Rules
from mixclimb.api.suites import SUITES
from mixclimb.api.training import RESERVED_ARM_NAME, SEEDS_OR_MAX_SEEDS
from mixclimb.api.translation import Chunking


def _has(*paths: str) -> str:
    """Returns CEL for whether any of the fields is set. It tests each step, since CEL fails on a missing parent."""
    steps = ([".".join(path.split(".")[: at + 1]) for at in range(path.count(".") + 1)] for path in paths)
    return f"({' || '.join(' && '.join(f'has(self.{step})' for step in each) for each in steps)})"


def _value(path: str, default: object) -> str:
    return f"({_has(path)} ? self.{path} : {json.dumps(default)})"


def _filled(path: str) -> str:
    return f"({_has(path)} && size(self.{path}) > 0)"


def _if(condition: str, *consequences: str) -> str:
    return f"!({condition}) || ({' && '.join(consequences)})"


def _limit(bucket: str) -> str:
    return _value(f"{bucket}.upToTokens", getattr(Chunking(), bucket).up_to_tokens)


def _serves(model: str, part: str) -> tuple[str, str]:
    counts = f"t.use in ['both', '{part}'] && t.weight > 0.0"
    served = f"{_has('evaluation.tasks')} && self.evaluation.tasks.exists(t, {counts})"
    rule = _if(f"{_has(model)} && {_has('evaluation')}", f"{_has('evaluation.suite')} || ({served})")
    return rule, f"evaluation.tasks has no task whose use is both or {part}, with a weight above 0"


_DEVICES, _NODES = _value("compute.devices", 1), _value("compute.nodes", 1)
_ONE_DEVICE = (f"{_DEVICES} == 1 && {_NODES} == 1", "compute takes one device and one node")
_ONLY_A_PROFILE = (f"!{_has('compute.devices')} && {_NODES} == 1", "compute takes only a profile")
_USUAL = Clustering()
_USUAL_EMBEDDER = " && ".join(
    [f"!{_has('embedder.options')}"]
    + [f"self.embedder.{field} == {json.dumps(value)}" for field, value in _USUAL.embedder.model_dump().items()]
)
_CONTROLS = [
    (
        _if(_has("redo"), f"self.redo.all(stage, stage in {json.dumps(get_args(Redoable))})"),
        f"redo takes only {', '.join(get_args(Redoable))}",
    )
]
_NANOCHAT = "self.backend == 'nanochat'"
_MODEL = [
    (f"(self.backend == 'command') == {_has('command')}", "command goes with backend: command; give both or neither"),
    (
        _if(
            f"{_NANOCHAT} && {_has('base')}",
            f"!{_has('base.arm')}",
            "!self.base.scratch",
            f"{_value('base.preset', NANOCHAT_PRESETS[0])} in {json.dumps(NANOCHAT_PRESETS)}",
        ),
        f"base: nanochat takes a checkpoint, or pretrains {' or '.join(NANOCHAT_PRESETS)}",
    ),
    (
        _if(_NANOCHAT, f"!{_has('training.learningRate')}", f"{_value('training.warmUpShare', 0.0)} == 0.0"),
        "training: nanochat takes its rates from the checkpoint, and does not warm up",
    ),
    (
        _if(f"{_NANOCHAT} && {_has('base.checkpoint')}", f"!{_has('training.context', 'training.batchTokens')}"),
        "training: nanochat takes context and batchTokens from the checkpoint",
    ),
    (_if(_NANOCHAT, f"8192 % ({_DEVICES} * {_NODES}) == 0"), "compute: nanochat needs a power of two of ranks"),
]
_TRANSLATION = [
    _ONE_DEVICE,
    (
        _if(_has("compute.devices"), "self.translator.backend != 'openai'"),
        "compute.devices does not go with the openai backend",
    ),
]
_USUAL_STOP = f"self.stop == {json.dumps(DEFAULT_STOP)}"
_USUAL_OBJECTIVE = " || ".join(f"{_value(f'{model}.backend', '')} == 'nanochat'" for model in ("proxy", "target"))
_NOT_BY_LOSS = f"({_has('search.objective')} ? self.search.objective != 'loss' : ({_USUAL_OBJECTIVE}))"
_KNOWN_CLUSTERS = (
    f"{_has('search')} && {_has('clustering')} && self.clustering.merge == 'balanced' "
    f"&& !{_has('clustering.labelColumn', 'pool.sources')} && !{_filled('search.bounds')}"
)


def _has_section(section: str) -> str:
    return _has(section, "pool.sources") if section == "clustering" else _has(section)


_EXPORTED_ARM = (
    "self.export.arm in self.target.baselines"
    f" || ({_has('target.domainMixtures')} && self.export.arm in self.target.domainMixtures)"
    " || (self.export.arm.matches('^found-[2-9]$') && int(self.export.arm.substring(6)) <= self.target.topK)"
)

RULES: dict[str, Rules] = {
    "RoundSpec": [
        *_CONTROLS,
        (_has("clustering", "pool.sources", "translation"), "a round needs clustering or translation"),
        *(
            (_if(_has(section), _has_section(need)), f"{section} needs the section {need}")
            for section, needs in SECTION_NEEDS.items()
            for need in needs
        ),
        (
            _if(
                f"{_has('translation')} && {_has('search')}", f"{_value('export.format', 'weights')} in {TEXT_FORMATS}"
            ),
            "translation beside search needs an export that has text",
        ),
        (
            _if(_has("general", "evaluation", "pool.quality"), _has_section("clustering")),
            "general, evaluation and pool.quality need the section clustering",
        ),
        (
            _if(_filled("target.domainMixtures"), _has("pool.domainColumn", "pool.sources")),
            "target.domainMixtures needs pool.domainColumn or pool.sources",
        ),
        (
            _if(
                f"{_has('pool.sources')} && {_has('clustering')}",
                f"!{_has('clustering.labelColumn')}",
                f"self.clustering.clusters == {_USUAL.clusters}",
            ),
            "with pool.sources, each source says how it is cut, and not clustering",
        ),
        (
            _if(
                f"{_has('pool.sources')} && {_has('clustering')}",
                "self.pool.sources.all(s, !has(s.clusters) || s.clusters <= self.clustering.fineClusters)",
            ),
            "a source has more clusters than clustering.fineClusters",
        ),
        (
            _if(
                f"{_has('clustering')} && !{_has('pool.sources')}",
                "self.clustering.clusters <= self.clustering.fineClusters",
            ),
            "clustering.clusters is more than fineClusters",
        ),
        (_if(f"{_has('focus')} && {_has('evaluation')}", "self.evaluation.decontaminate"), UNSCREENED_FOCUS),
        (
            _if(f"{_has('export.arm')} && self.export.arm != 'found'", _has("target"), f"({_EXPORTED_ARM})"),
            "export.arm names no arm of the round",
        ),
        _serves("proxy", "search"),
        _serves("target", "verdict"),
        (
            _if(
                f"{_NOT_BY_LOSS} && {_has('evaluation.tasks')}",
                "self.evaluation.tasks.all(t, t.type != 'text' || has(t.harness))",
            ),
            "search.objective needs accuracies, but a text task has none",
        ),
        (_if(_filled("evaluation.extra"), _has("target")), "evaluation.extra needs the section target"),
        (
            _if(
                _KNOWN_CLUSTERS,
                "self.search.floor * double(self.clustering.clusters) < 0.9999999995",
                "self.search.ceiling * double(self.clustering.clusters) > 1.0000000005",
            ),
            "over the clusters, search.floor must add up to less than 1, and search.ceiling to more",
        ),
    ],
    "ProxySpec": _CONTROLS,
    "ArmSpec": [
        *_CONTROLS,
        *_MODEL,
        (f"{_has('round')} != {_has('data')}", "give either round or data"),
        (_if(_has("round"), _has("weights")), "round needs weights"),
        *((_if(_has("data"), _has(field)), f"data needs {field}") for field in ("base", "tokens", "evaluation")),
        (
            _if(
                _has("round"),
                f"!{_has('command', 'base', 'tokens', 'training', 'evaluation', 'compute')}",
                "self.backend == 'builtin'",
            ),
            "round goes only with weights and seeds",
        ),
        (_if(_has("data"), f"!{_has('weights', 'setup')}"), "weights and setup do not go with data"),
        (_if(_has("evaluation.tasks"), "!self.evaluation.tasks.exists(t, has(t.guard))"), GUARD_NEEDS_A_ROUND),
    ],
    "TargetArm": [
        (
            _if(_has("spec.base.arm"), "self.spec.base.arm != self.metadata.name"),
            "spec.base.arm names this arm itself; give the new one another name",
        )
    ],
    "ShardSpec": [*_CONTROLS, *_TRANSLATION],
    "Translation": _TRANSLATION,
    "Pool": [
        (f"{_has('uri')} != {_has('sources')}", "give either uri or sources"),
        _ONLY_A_PROFILE,
        (
            _if(_has("sources"), "self.sources.all(a, self.sources.exists_one(b, a.name == b.name))"),
            "two sources have one name",
        ),
        (
            _if(
                _has("sources"),
                f"!{_has('duplicates', 'domainColumn', 'quality')}",
                "self.textColumn == 'text' && !self.skipDamaged",
            ),
            "sources goes only with compute; give the other fields to each source that needs them",
        ),
    ],
    "NamedSource": [
        (
            _if(_has("clusters"), f"!{_has('labelColumns', 'quantiles')}"),
            "clusters does not go with labelColumns or quantiles",
        ),
        (
            _if(
                _has("labelColumns"),
                "self.labelColumns.all(a, self.labelColumns.exists_one(b, a == b))",
                f"(!{_has('quantiles')} || self.labelColumns.all(a, !(a in self.quantiles)))",
            ),
            "labelColumns and quantiles name one column twice",
        ),
    ],
    "Clustering": [
        _ONE_DEVICE,
        (
            _if(
                _has("labelColumn"),
                f"({_if(_has('embedder'), _USUAL_EMBEDDER)})",
                f"self.fineClusters == {_USUAL.fine_clusters} && self.clusters == {_USUAL.clusters}",
                f"self.merge == '{_USUAL.merge}'",
            ),
            "embedder, fineClusters, clusters and merge do not go with labelColumn, whose values are the clusters",
        ),
        (
            f"self.mergeDistance == {_USUAL.merge_distance} || self.merge == 'distance'",
            "mergeDistance goes with merge: distance",
        ),
    ],
    "ExportSettings": [
        (f"!({_has('arm')} && {_has('weights')})", "give arm or weights, and not both"),
        (
            _if(_value("byCluster", False), "!(self.format in ['nanochat', 'weights'])"),
            "byCluster does not go with the formats nanochat and weights",
        ),
        _ONLY_A_PROFILE,
    ],
    "Task": [
        (_has("uri", "harness"), "give uri or harness"),
        (_if(_has("harness"), "self.type == 'text'"), "type does not go with harness, whose task has its own"),
        (
            _if(f"!{_has('harness')} && self.type == 'text'", f"{_value('shots', 0)} == 0"),
            "shots does not go with type: text",
        ),
        (f"self.type == 'generate' || {_USUAL_STOP}", "stop goes with type: generate"),
        (_if(_has("guard"), "self.use == 'both'"), GUARD_NEEDS_BOTH),
    ],
    "Evaluation": [
        (f"{_filled('tasks')} || {_has('suite')}", "give tasks or a suite"),
        (_if(_has("suiteUri"), _has("suite")), "suiteUri goes with suite"),
        (
            _if(f"{_filled('tasks')} && !{_has('suite')}", "self.tasks.exists(t, t.weight > 0.0)"),
            "tasks needs one whose weight is above 0",
        ),
        (_if(_has("extra"), "!self.extra.exists(t, has(t.guard))"), "an extra task takes no guard"),
        *(
            (
                _if(_has(group), f"self.{group}.all(a, self.{group}.exists_one(b, a.name == b.name))"),
                "two tasks have one name",
            )
            for group in ("tasks", "extra")
        ),
        (
            _if(f"{_has('tasks')} && {_has('extra')}", "self.tasks.all(a, self.extra.all(b, a.name != b.name))"),
            "two tasks have one name",
        ),
        *(
            (
                _if(
                    f"{_value('suite', '')} == '{suite}' && {_has(group)}",
                    f"self.{group}.all(t, !(t.name in {json.dumps([*members])}))",
                ),
                "a task has the name of one of the suite's",
            )
            for suite, members in SUITES.items()
            for group in ("tasks", "extra")
        ),
    ],
    "Base": [
        (
            f"[{', '.join(map(_has, ('preset', 'checkpoint', 'arm')))}].exists_one(given, given)",
            "give one of preset, checkpoint and arm",
        ),
        (
            f"({_has('preset')} && !self.scratch) == {_has('pretrainTokens')}",
            "a preset needs either pretrainTokens or scratch, and pretrainTokens goes with no other",
        ),
        (_if("self.scratch", f"!{_has('expectedLoss')}"), "expectedLoss does not go with scratch"),
    ],
    "Model": _MODEL,
    "Target": [
        *_MODEL,
        ("self.baselines.all(a, self.baselines.exists_one(b, a == b))", "baselines names one baseline twice"),
        (_if(_has("seeds"), f"!{_has('maxSeeds')}"), SEEDS_OR_MAX_SEEDS),
        (
            _if(
                _has("domainMixtures"),
                "self.domainMixtures.all(name, name.matches('^[a-z0-9]([-a-z0-9]{0,22}[a-z0-9])?$'))",
                f"!self.domainMixtures.exists(name, name.matches(r'^({RESERVED_ARM_NAME})$'))",
                "!self.baselines.exists(name, name in self.domainMixtures)",
            ),
            "domainMixtures takes names of at most 24 small letters, digits and hyphens, that no built-in arm has",
        ),
    ],
    "Languages": [("self.source != self.target", "source and target are the same language")],
    "Translator": [
        (
            f"(self.backend == 'openai') == {_has('endpoint')}",
            "endpoint goes with the openai backend: give both or neither",
        ),
        (
            _if(_has("revision", "instructions"), "self.backend == 'openai'"),
            "revision and instructions go with the openai backend",
        ),
        (_if(_has("options"), "self.backend == 'openai'"), "options goes with the openai backend"),
        ("self.backend != 'openai' || self.beams == 1", "beams goes with the ctranslate2 backend"),
    ],
    "Chunking": [
        (
            f"{_limit('short')} < {_limit('medium')} && {_limit('medium')} < {_limit('long')}",
            "upToTokens must rise from short to medium to long",
        )
    ],
    "Labels": [
        (
            f"(self.method == 'judge') == {_has('endpoint')} && (self.method != 'judge' || {_has('model')})",
            "a judge needs endpoint and model, and endpoint goes with no other method",
        ),
        (
            f"self.method == 'file' ? !{_has('model')} : !{_has('uri')}",
            "uri goes with method: file, and model with the others",
        ),
        (_if(_has("options"), "self.method == 'judge'"), "options goes with method: judge"),
        _ONE_DEVICE,
    ],
    "Filter": [
        ("self.splits.all(a, self.splits.exists_one(b, a.threshold == b.threshold))", "two splits have one threshold")
    ],
    "Output": [_ONLY_A_PROFILE],
    "ShardOf": [("self.index < self.count", "index must be less than count")],
}
