import json

import pytest

from mixclimb.api.crds import render
from mixclimb.api.load import load_resources, parse_resource
from mixclimb.api.rules import RULES
from mixclimb.cli.validate import checked_resources
from mixclimb.errors import BadInputError
from tests.support.refused import REFUSED, rule
from tests.support.rounds import tiny_round
from tests.support.tools import ROOT
from tests.support.translations import T5, shard

DEMO = (ROOT / "engine" / "mixclimb" / "cli" / "demo.yaml").read_text()


@pytest.mark.parametrize("folder", ["crds", "charts/mixclimb/crds"])
def test_the_checked_in_definitions_match_the_models(folder):
    assert {path.name: path.read_text() for path in (ROOT / folder).iterdir()} == render(), "run `make crds`"


@pytest.mark.parametrize(
    ("written", "tokens"),
    [("500K", 500_000), ("640M", 640_000_000), ("3B", 3 * 10**9), ("1.5M", 1_500_000), (4096, 4096)],
)
def test_token_counts_are_decimal(written, tokens):
    assert parse_resource(tiny_round("data", proxy={"tokens": written})).spec.proxy.tokens == tokens


@pytest.mark.parametrize("case", REFUSED, ids=[case.by_python for case in REFUSED])
def test_a_wrong_field_is_named(case):
    with pytest.raises(BadInputError) as caught:
        parse_resource(case.document)
    assert case.by_python in str(caught.value)


def test_every_cel_rule_has_a_resource_that_it_must_refuse():
    expected = [case.by_server.partition(rule("", ""))[2] for case in REFUSED if case.by_server]
    starts = tuple(filter(None, expected))
    assert not {message for rules in RULES.values() for _, message in rules if not message.startswith(starts)}


def test_a_password_in_an_endpoint_is_not_repeated():
    (document,) = (case.document for case in REFUSED if case.by_python == "spec.translator.endpoint")
    with pytest.raises(BadInputError) as caught:
        parse_resource(document)
    assert "me:key" not in str(caught.value)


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


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (tiny_round("data", "My_Round"), "metadata.name: must be at most 63 small letters and digits, with hyphens"),
        (tiny_round("data", 2027), "metadata.name: must be a valid string, but is 2027"),
        (tiny_round("data", target={"domainMixtures": {"Mine": {"a": 1}}}), "domainMixtures.Mine: must be at most 24"),
        (tiny_round("data", evaluation={"tasks": [{"name": "a b", "uri": "a"}]}), "name: must be at most 63 letters"),
        (shard("data", T5, languages={"target": "German"}), "spec.languages.target: must be a code such as de"),
    ],
)
def test_a_wrong_name_is_told_its_rule_in_words(document, message):
    with pytest.raises(BadInputError, match=message):
        parse_resource(document)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"seeed": 1}, "resource 2 of 2: spec.seeed"), ({"pool": {"uri": "absent"}}, "MixtureRound b: spec.pool.uri")],
)
def test_of_several_resources_the_wrong_one_is_named(tmp_path, changes, message):
    documents = tiny_round("s3://data", "a"), tiny_round("s3://data", "b", **changes)
    (file := tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
    with pytest.raises(BadInputError, match=f"all.yaml: {message}"):
        checked_resources(file)


def nested(first, each):
    return f"a0: &a0 {first}\n" + "".join(f"a{at + 1}: &a{at + 1} {each % ((f'*a{at}, ') * 9)}\n" for at in range(12))


EXPANDING = {
    "merges": (nested("{a: 1}", "{<<: [%s]}"), "more than 50,000 values"),
    "lists": (nested("[a]", "[%s]"), "more than 50,000 values"),
    "keys": (nested("[a]", "{[%s]: 1}"), "more than 50,000 values"),
    "text": (f"a: &a {'b' * 10_000}\nc: [{'*a, ' * 1000}]", "2,000,000 characters"),
    "loop": ("kind: MixtureRound\nspec: &a {<<: *a}", r"line 2: the alias \*a is inside its own anchor"),
    "list for a key": ("? [[a], {b: [c]}]\n: 1", "key"),
    "wrong tag": ("a: !!bool perhaps", "tagged value"),
}


@pytest.mark.parametrize(("saved", "message"), EXPANDING.values(), ids=EXPANDING)
def test_a_file_that_cannot_be_written_out_is_refused(tmp_path, saved, message):
    (tmp_path / "round.yaml").write_text(saved)
    with pytest.raises(BadInputError, match=f"(?s)round.yaml: .*{message}"):
        load_resources(tmp_path / "round.yaml")


def test_anchors_and_merges_mean_what_they_stand_for(tmp_path):
    document = tiny_round("data", evaluation={"tasks": "TASKS"})
    tasks = "[&first {name: a, uri: &uri b, weight: 2}, {<<: *first, name: c}, {name: d, uri: *uri}]"
    (tmp_path / "round.yaml").write_text(json.dumps(document).replace('"TASKS"', tasks))
    found = load_resources(tmp_path / "round.yaml")[0].spec.evaluation.tasks
    assert [(task.name, task.uri, task.weight) for task in found] == [("a", "b", 2), ("c", "b", 2), ("d", "b", 1)]


def test_only_the_first_of_many_problems_are_explained():
    with pytest.raises(BadInputError, match=r"\nand 970 more$"):
        parse_resource(tiny_round("data", **{f"field{number}": 1 for number in range(1000)}))
