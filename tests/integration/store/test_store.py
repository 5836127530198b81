import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mixclimb.errors import BadInputError
from mixclimb.store.bucket import BucketFiles
from mixclimb.store.manifests import Manifests
from mixclimb.store.records import Manifest
from mixclimb.store.store import Store


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    return Store(
        f"{request.getfixturevalue('bucket')}/prefix" if request.param == "bucket" else str(tmp_path / "store")
    )


def manifest(attempt):
    fields = {"files": {}, "results": {}, "seconds": 1, "device": "cpu", "engine": "0"}
    return Manifest(step="scan-1", attempt=attempt, started=datetime.now(UTC), **fields)


@pytest.mark.parametrize("size", [0, 1000, 9 << 20])
def test_what_is_written_or_uploaded_reads_back(store, tmp_path, size):
    content = os.urandom(size)
    (tmp_path / "source").write_bytes(content)
    store.files.upload(tmp_path / "source", store.uri("a b/üp+%20"))
    store.files.write(store.uri("written"), content)
    store.files.fetch(store.uri("a b/üp+%20"), tmp_path / "fetched")
    assert (tmp_path / "fetched").read_bytes() == store.files.read(store.uri("written")) == content
    assert [entry.uri for entry in store.files.list(store.root)] == [store.uri("a b/üp+%20"), store.uri("written")]
    with store.files.open(store.uri("written")) as file:
        file.seek(size // 2)
        assert file.read(300_000) == content[size // 2 :][:300_000]


def test_a_listing_holds_neither_siblings_nor_hidden_files(store):
    for name in ("r1/b", "r1/a/deep", "r10/c", "r1/.draft", "r1/.cache/d"):
        store.files.write(store.uri(name), b"x")
    assert [entry.uri for entry in store.files.list(store.uri("r1"))] == [store.uri("r1/a/deep"), store.uri("r1/b")]
    assert store.files.list(store.uri("r2")) == []
    assert store.files.stat(store.uri("r1")) is None
    with pytest.raises(FileNotFoundError):
        store.files.read(store.uri("r2"))


def test_deleting_spares_siblings_and_leaves_no_empty_folders(store):
    for name in ("r1/a/deep", "r1/b", "r10/c"):
        store.files.write(store.uri(name), b"x")
    store.files.delete([store.uri(name) for name in ("r1/a/deep", "r1/b", "r1/absent")], store.root)
    assert [entry.uri for entry in store.files.list(store.root)] == [store.uri("r10/c")]
    assert not Path(store.uri("r1")).exists()


def test_racing_writers_leave_one_whole_file(store):
    contents = [bytes([number]) * 300_000 for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda content: store.files.write(store.uri("one"), content), contents))
    assert store.files.read(store.uri("one")) in contents


def test_the_attempt_that_published_first_counts(store):
    assert store.manifest("scan-1") is None
    store.publish(manifest("z"))
    time.sleep(0.02)
    store.publish(manifest("a"))
    assert store.manifest("scan-1").attempt == "z"


def test_absence_is_remembered_only_until_it_is_refreshed(store):
    manifests = Manifests(store)
    assert manifests.get("scan-1") is None
    store.publish(manifest("a"))
    assert manifests.get("scan-1") is None
    assert manifests.refresh("scan-1").attempt == "a"
    assert manifests.get("scan-1").attempt == "a"


@pytest.mark.parametrize(("content", "message"), [(b'{"form', "is damaged"), (b'{"format": 99}', "upgrade mixclimb")])
def test_a_record_that_cannot_be_read_is_never_taken_for_absent(store, content, message):
    store.files.write(store.uri("steps/scan-1/manifests/a.json"), content)
    with pytest.raises(BadInputError, match=message):
        store.manifest("scan-1")


def test_a_refusal_names_its_cause_and_no_credential(bucket, monkeypatch):
    with pytest.raises(BadInputError, match="NoSuchBucket"):
        BucketFiles("s3").list("s3://absent/prefix")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another-key")
    with pytest.raises(BadInputError, match="InvalidAccessKeyId") as caught:
        BucketFiles("s3").list(bucket)
    assert "another-key" not in str(caught.value)


def test_each_request_is_signed_with_the_keys_that_the_folder_holds_then(bucket, monkeypatch, tmp_path):
    monkeypatch.setenv("MIXCLIMB_S3_KEYS_FOLDER", str(tmp_path))
    (files := BucketFiles("s3")).write(uri := f"{bucket}/a", b"a")
    opened = files.open(uri)
    (tmp_path / "AWS_ACCESS_KEY_ID").write_text("revoked-key")
    (tmp_path / "AWS_SECRET_ACCESS_KEY").write_text("made-up-secret\n")
    with pytest.raises(BadInputError, match="InvalidAccessKeyId"):
        opened.read()
    (tmp_path / "AWS_ACCESS_KEY_ID").write_text("made-up-key")
    assert opened.read() == b"a"


@pytest.mark.parametrize("place", ["round.yaml", "round.yaml/store"])
def test_a_file_is_refused_as_a_store(tmp_path, place):
    (tmp_path / "round.yaml").touch()
    with pytest.raises(BadInputError, match=r"round\.yaml is a file"):
        Store(str(tmp_path / place))
