"""Data sets on the Hugging Face hub, from a server that follows its API."""

import gzip
import io
import json
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixclimb.api.load import load_resources
from mixclimb.corpus.extent import measure
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError, RunError, UnavailableError
from mixclimb.run.execute import execute
from mixclimb.steps.kinds import KINDS
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store
from tests.support import inline
from tests.support.hub import TOKEN, serving_hub
from tests.support.inline import Inline
from tests.support.rounds import clustering_round, mixclimb_here, read_jsonl, tiny_round

WEB = "hf://datasets/team/web"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.utils._http.time", type("Clock", (), {"sleep": lambda seconds: None}))
    with serving_hub(monkeypatch, tmp_path) as hub:
        yield hub


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def rows(name, count=3):
    return [{"text": f"The document {at} of {name}.", "source": name} for at in range(count)]


FILES = {
    "data/train-0.parquet": parquet(rows("a")),
    "data/train-1.jsonl.gz": gzip.compress(lines(rows("b")), mtime=0),
    "data/test-0.parquet": parquet(rows("c")),
    "data/lang=de/für [alle] #1 100%.jsonl": lines(rows("d")),
    "data-old/train-0.jsonl": lines(rows("e")),
    "web.py": b"import datasets",
}
IN_DATA = sorted(name.removeprefix("data/") for name in FILES if name.startswith("data/"))


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("", sorted(FILES)[:-1]),
        ("/data/", IN_DATA),
        ("/data/train-0.parquet", ["train-0.parquet"]),
        ("/data/lang=de/für [alle] #1 100%.jsonl", ["für [alle] #1 100%.jsonl"]),
        ("/data/train-*", ["train-0.parquet", "train-1.jsonl.gz"]),
        ("/data/lang=*", ["lang=de/für [alle] #1 100%.jsonl"]),
        ("/**/train-0.*", ["data-old/train-0.jsonl", "data/train-0.parquet"]),
    ],
)
def test_a_uri_names_a_data_set_a_folder_a_file_or_a_glob(hub, path, names, tmp_path):
    commit = hub.add("team/web", FILES).refs["main"]
    entries = checked_files(WEB + path, None, {"text": "textColumn"}, skip_damaged=False)
    assert list(entries) == names
    for at, entry in enumerate(entries.values()):
        files_at(WEB).fetch(entry.uri, copy := tmp_path / str(at))
        assert copy.read_bytes() == FILES[entry.uri.removeprefix(f"{WEB}@{commit}/")]
    assert len(list(tmp_path.rglob("*"))) == len(names)


@pytest.mark.parametrize("revision", ["v1", "refs/convert/parquet", "team%2Fdraft"])
def test_a_revision_is_a_branch_a_tag_or_a_commit(hub, revision):
    commit = hub.add("team/web", FILES).commit({"data/a.jsonl": lines(rows("a"))}, revision.replace("%2F", "/"))
    for named in (revision, commit):
        assert [entry.uri for entry in list_data_files(f"{WEB}@{named}/data", None).values()] == [
            f"{WEB}@{commit}/data/a.jsonl"
        ]


def test_checking_columns_reads_only_ranges(hub):
    draw = random.Random(0)
    large = [{"text": draw.randbytes(4000).hex()} for _ in range(1000)]
    hub.add("team/web", {"a.parquet": parquet(large), "b.jsonl": lines(large)})
    with pytest.raises(BadInputError, match=r"a\.parquet has no column 'body'"):
        checked_files(f"{WEB}/a.parquet", None, {"body": "textColumn"}, skip_damaged=False)
    checked_files(WEB, None, {"text": "textColumn"}, skip_damaged=False)
    assert sum(each.sent for each in hub.requests) < 2_000_000
    hub.has_ranges = False
    with pytest.raises(RunError, match="sent all of it"):
        checked_files(WEB, None, {"text": "textColumn"}, skip_damaged=True)


@pytest.mark.parametrize(
    ("uri", "token", "message"),
    [
        ("hf://datasets/team/none", "", "has no data set team/none; if it is private, give a token .* HF_TOKEN"),
        ("hf://datasets/team/none", TOKEN, "has no data set team/none"),
        ("hf://datasets/team/private", "", "has no data set team/private"),
        ("hf://datasets/team/gated/data", "", "team/gated is gated; accept its terms .* HF_TOKEN"),
        ("hf://datasets/team/gated", "hf_expiredToken", "the hub answered 401; give a token"),
        (f"{WEB}@v9/data", "", "has no branch, tag or commit v9"),
        (f"{WEB}/dat", "", f"there are no files at {WEB}@\\w+/dat$"),
        (f"{WEB}@{'0' * 40}/data", "", "has no branch, tag or commit 0000"),
        (f"{WEB}/other/*.parquet", "", "there are no files at"),
        ("hf://team/web/data", "", "hf://datasets/OWNER/NAME/PATH"),
        ("https://hub.invalid/datasets/team/web", "", "hf://datasets/OWNER/NAME/PATH"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(hub, monkeypatch, uri, token, message):
    for name, access in ("web", "public"), ("private", "private"), ("gated", "gated"):
        hub.add(f"team/{name}", FILES, access)
    monkeypatch.setenv("HF_TOKEN", token)
    result = mixclimb_here("inspect", uri)
    assert result.returncode == 2
    assert re.search(message, result.stderr.strip()), result.stderr
    assert not token or token not in result.stderr


def test_a_busy_hub_is_waited_for_and_a_broken_one_is_never_taken_for_damage(hub, tmp_path):
    hub.add("team/web", FILES)
    refused, entries = set(), list_data_files(f"{WEB}/data", None)
    hub.fault = lambda *request: None if request in refused else refused.add(request) or 429
    assert json.loads(mixclimb_here("inspect", f"{WEB}/data", "--json").stdout)["documents"] == 12
    hub.fault = lambda method, path: 503 if "/resolve/" in path else None
    for name, entry in entries.items():
        with pytest.raises(UnavailableError, match="the hub answered 503"):
            files_at(WEB).fetch(entry.uri, tmp_path / "copy")
        with pytest.raises(UnavailableError, match="the hub answered 503"):
            measure({name: entry}, Reading(text_column="text", skip_damaged=True))


def test_a_round_keeps_its_commit_and_the_next_reads_only_what_has_changed(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("mixclimb.plan.read._BUNDLE_FILES", 1)
    web, store = hub.add("team/web", FILES), Inline(Store(str(tmp_path / "store")))
    document = clustering_round("", pool={"uri": f"{WEB}/data"})
    document["spec"]["clustering"] = {"labelColumn": "source"}

    def documents():
        return {each.name: each.documents for each in store.run(document).clusters}

    def moving_the_branch(*arguments):
        web.commit({"data/train-0.parquet": parquet(rows("a", 5))})
        return execute(*arguments)

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(inline, "execute", moving_the_branch)
        assert documents() == {"a": 3, "b": 3, "c": 3, "d": 3}
    # Its history is squashed, so the files that were read are only in the new commit.
    commit = web.commit({"README.md": b"# Another card"})
    web.commits = {commit: web.commits[commit]}
    assert (documents(), store.ran["scan"]) == ({"a": 5, "b": 3, "c": 3, "d": 3}, 1)
    web.commit({"README.md": b"# A third card"})
    hub.requests.clear()
    store.run(document)
    assert not store.ran
    assert all(each.range for each in hub.requests if each.method == "GET" and "/api/datasets" not in each.path)


def test_a_round_on_a_gated_data_set_finds_what_it_does_in_a_folder(hub, corpus, tmp_path, monkeypatch):
    for name in ("pool", "general", "tasks"):
        hub.add(f"team/{name}", corpus / name, "gated")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    store, readers = Inline(Store(str(tmp_path / "store"))), set()

    def with_the_token_that_its_pod_would_have(order, *arguments):
        with monkeypatch.context() as pod:
            if order.step(KINDS).reads_the_hub:
                readers.add(order.id.partition("-")[0])
            else:
                pod.delenv("HF_TOKEN")
            return execute(order, *arguments)

    def run(data):
        document = tiny_round(
            data, search={"iterations": [2]}, target=None, export={"tokens": "20K", "format": "jsonl"}
        )
        document["spec"]["clustering"] = {"labelColumn": "source"}
        return store.run(document)

    monkeypatch.setattr(inline, "execute", with_the_token_that_its_pod_would_have)
    outcome = run("hf://datasets/team")
    assert "scan" in readers
    assert not readers & {"pretrain", "anneal", "evaluate", "propose"}
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert read_jsonl(next(Path(outcome.export).glob("train-*")))
    assert run(corpus).selection == outcome.selection
    assert not store.ran.keys() & {"decks", "pretrain", "anneal"}


def test_init_writes_the_sources_of_a_data_set_at_its_commit(hub, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commit = hub.add("team/web", corpus).refs["main"]
    assert mixclimb_here("init", WEB, "--goal", f"{WEB}/tasks").returncode == 0
    (resource,) = load_resources(tmp_path / "round.yaml")
    places = [*resource.spec.pool.sources, *resource.spec.evaluation.tasks]
    assert [each.uri for each in places] == [f"{WEB}@{commit}/{name}" for name in ("general", "pool", "tasks")]
    assert (resource.metadata.name, [each.name for each in places]) == ("web", ["general-2", "pool", "tasks"])
    planned = json.loads(mixclimb_here("plan", "round.yaml", "--json").stdout)["sources"]
    assert planned[0]["documents"] == len(read_jsonl(corpus / "general" / "library.jsonl"))


def test_the_token_goes_to_the_hub_and_not_to_where_it_redirects(hub, monkeypatch):
    hub.add("team/web", FILES, "private")
    monkeypatch.setenv("HF_TOKEN", f"{TOKEN}\n")
    assert json.loads(mixclimb_here("inspect", WEB, "--json").stdout)["documents"] == 15
    sent = {(each.path.startswith("/cdn/"), each.authorization) for each in hub.requests}
    assert sent == {(False, f"Bearer {TOKEN}"), (True, None)}
