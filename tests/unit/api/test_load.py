import pytest
from mixclimb.api.support import refuse_unsupported, unsupported_fields

from mixclimb.api.crds import render
from mixclimb.api.load import load_resources, parse_resource
from mixclimb.errors import BadInputError
from tests.support.rounds import mixclimb, resource, tiny_round
from tests.support.tools import ROOT

NANOCHAT = {"backend": "nanochat", "base": {"preset": "d20", "pretrainTokens": "1B"}, "tokens": "1B"}
DEMO = (ROOT / "engine" / "mixclimb" / "cli" / "demo.yaml").read_text()


def complaint(**changes):
    with pytest.raises(BadInputError) as caught:
        parse_resource(tiny_round("data", **changes))
    return str(caught.value)


def test_every_file_of_the_contract_validates(shared):
    files = sorted((shared / "contract").glob("*.yaml"))
    result = mixclimb("validate", *files)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(" is valid") == len(files) > 0


@pytest.mark.parametrize("file", sorted((ROOT / "docs" / "examples").glob("*.yaml")), ids=lambda file: file.name)
def test_every_example_can_run(file):
    assert [unsupported_fields(each) for each in load_resources(file)] == [[]]


@pytest.mark.parametrize("folder", ["crds", "charts/mixclimb/crds"])
def test_the_checked_in_definitions_match_the_models(folder):
    assert {path.name: path.read_text() for path in (ROOT / folder).iterdir()} == render(), "run `make crds`"


@pytest.mark.parametrize(
    ("written", "tokens"),
    [("500K", 500_000), ("640M", 640_000_000), ("3B", 3 * 10**9), ("1.5M", 1_500_000), (4096, 4096)],
)
def test_token_counts_are_decimal(written, tokens):
    assert parse_resource(tiny_round("data", proxy={"tokens": written})).spec.proxy.tokens == tokens


@pytest.mark.parametrize(
    ("changes", "message"),
    [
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
    ],
)
def test_a_wrong_field_is_named(changes, message):
    assert message in complaint(**changes)


def test_what_cannot_run_yet_is_refused_by_name():
    translator = {"backend": "ctranslate2", "model": "m"}
    translation = {"languages": {"source": "en", "target": "de"}, "translator": translator}
    with pytest.raises(BadInputError, match=r"cannot run spec\.translation"):
        refuse_unsupported(parse_resource(tiny_round("data", translation=translation)))
    with pytest.raises(BadInputError, match="TranslationShard"):
        refuse_unsupported(parse_resource(resource("TranslationShard", "a", translation | {"source": {"uri": "a"}})))


@pytest.mark.parametrize(
    "saved",
    [
        DEMO.replace("\n", "\r\n").encode(),
        DEMO.encode("utf-8-sig"),
        DEMO.rstrip().encode(),
        f"---\n{DEMO}---\n".encode(),
    ],
)
def test_a_file_as_editors_save_it_means_the_same(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(DEMO)
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert load_resources(tmp_path / "saved.yaml") == load_resources(tmp_path / "clean.yaml")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (DEMO.encode("utf-16"), "save it as UTF-8"),
        (DEMO.replace("    clusters: 8", "    clusters: 8\n    clusters: 9").encode(), "duplicate key"),
        (DEMO.replace("    clusters: 8", "\tclusters: 8").encode(), "line"),
        (b"# nothing\n", "holds no resource"),
        (b"- a list\n", "kind: must be one of"),
        (b" " * 1_000_001, "larger than"),
        (b"a: " + b"[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unclear_file_is_refused(tmp_path, saved, message):
    (tmp_path / "round.yaml").write_bytes(saved)
    with pytest.raises(BadInputError, match=message):
        load_resources(tmp_path / "round.yaml")
