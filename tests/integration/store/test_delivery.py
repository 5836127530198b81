"""Exports and translations in a user's folder, with made-up files in place of real steps' results."""

import hashlib
import itertools
import json
import os
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mixclimb.api.translation import ShardOf
from mixclimb.errors import BadInputError
from mixclimb.plan.delivery import refuse_to_work_for_a_full_folder
from mixclimb.plan.plan import Plan, Work
from mixclimb.run.resolve.export_folder import fill_export_folder, inspect_export_folder
from mixclimb.run.resolve.translation_folder import inspect_translation_folder, replace_part
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.scratch import hold
from mixclimb.steps.assemble import Assemble, Contents
from mixclimb.steps.deliver import Deliver, files_of_export
from mixclimb.steps.refs import Artifact
from mixclimb.steps.resolve import Resolved, TranslationInputs
from mixclimb.steps.translate import TranslatedShare
from mixclimb.store import delivery
from mixclimb.store.records import Manifest, StoredFile
from mixclimb.store.store import Store


class Killed(BaseException):
    pass


def publish(store, step, files):
    """Stores the files as a step's result, and returns them as artifacts."""
    described = {}
    for name, content in files.items():
        store.files.write(store.uri(f"steps/{step}/a/data/{name}"), content)
        described[f"data/{name}"] = StoredFile(sha256=hashlib.sha256(content).hexdigest(), size=len(content))
    fields = {"results": {}, "started": datetime.now(UTC), "seconds": 1, "device": "cpu", "engine": "0"}
    store.publish(Manifest(step=step, attempt="a", files=described, **fields))
    return {
        name: Artifact(path=f"steps/{step}/a/data/{name}", sha256=described[f"data/{name}"].sha256) for name in files
    }


class Delivering:
    """Each edition, named by a letter, has files whose content starts with that letter."""

    def __init__(self, uri, tmp_path):
        self.place, self.store, self.scratch = Store(uri), Store(str(tmp_path / "store")), tmp_path
        self.made = {}

    def contents(self):
        entries = delivery.entries_in(self.place, self.place.root)
        return {name: self.place.files.read(entry.uri) for name, entry in entries.items()}

    def write(self, name, content):
        time.sleep(0.01)  # File times are only as fine as the kernel's tick.
        self.place.files.write(self.place.uri(name), content)

    def stored(self, letter, name):
        return Path(self.store.uri(self.made[letter][name].path))


class Exporting(Delivering):
    shard, source, writer = "train-0.jsonl", "train-0.jsonl", "export"

    def files(self, letter):
        names = ["train-0.jsonl", f"train-{letter}.jsonl", "weights.json", "README.md"]
        return {name: f"{letter} {name}".encode() for name in names}

    def look(self):
        return inspect_export_folder(self.place.root, self.scratch, [], self.store)

    def holds(self, letter):
        return self.look().holds == f"export-{letter}"

    def inputs(self):
        return Resolved(looked="", pool=[], destination=self.look())

    def deliver(self, letter):
        if letter not in self.made:
            self.made[letter] = publish(self.store, f"export-{letter}", self.files(letter))
        folder, files = files_of_export(self.store.manifest(digest := f"export-{letter}"))
        step = Deliver(folder=folder, files=files, digest=digest, destination=self.look(), looked="", round="r")
        fill_export_folder(step, {}, None, Workspace(self.store, "", self.scratch, lambda share: None))

    def as_released(self, letter):
        sizes = {name: len(content) for name, content in self.files(letter).items()}
        receipt = {"format": 1, "round": "r", "digest": f"export-{letter}", "sizes": sizes}
        self.write(".mixclimb-export.json", json.dumps(receipt).encode())


class Translating(Delivering):
    shard, source, writer = "part-00000-of-00001-00000.jsonl", "texts", "00000"

    def files(self, letter):
        names = [self.shard, f"min-0.{ord(letter)}/{self.shard}"]
        return {name: f"{letter} {name}".encode() for name in names}

    def look(self):
        return inspect_translation_folder(self.place, self.store, ["me"], "corpus", 1, None)

    def holds(self, letter):
        return self.look().holds.get("00000-of-00001", [None])[0] == letter

    def inputs(self):
        translation = TranslationInputs.model_construct(outlet=self.look())
        return Resolved(looked="", pool=[], translation=translation)

    def deliver(self, letter):
        if letter not in self.made:
            self.made[letter] = publish(self.store, f"translate-{letter}", {"entries": b"1", "texts": letter.encode()})
        contents = Contents.model_construct(
            part=TranslatedShare.model_construct(**self.made[letter]), of=ShardOf(index=0, count=1)
        )
        step = Assemble.model_construct(contents=contents, digest=letter, outlet=self.look(), looked="")

        def write(replacement):
            self.stored(letter, "texts").read_bytes()
            for name, content in self.files(letter).items():
                (path := self.scratch / "part").write_bytes(content)
                replacement.add(name, path)

        replace_part(step, self.store, write)
        publish(self.store, step.id, {})

    def as_released(self, letter):
        (path,) = Path(self.store.uri("receipts")).glob("*/*.json")
        receipt = json.loads(path.read_text())
        del receipt["files"], receipt["translations"]
        path.write_text(json.dumps(receipt))


@pytest.fixture(params=["folder", "bucket"])
def uri(request, tmp_path):
    return f"{request.getfixturevalue('bucket') if request.param == 'bucket' else tmp_path}/out"


@pytest.fixture(params=[Exporting, Translating])
def out(request, uri, tmp_path):
    """A folder that holds the edition a."""
    delivering = request.param(uri, tmp_path)
    delivering.deliver("a")
    return delivering


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("edit", [lambda old: old + b"\n", lambda old: old[:-1], bytes.upper])
@pytest.mark.parametrize("letter", "ab")
def test_a_file_that_the_user_changed_is_named_and_kept(out, edit, letter, released):
    if released:
        out.as_released("a")
    out.write(out.shard, edit(out.files("a")[out.shard]))
    before = out.contents()
    with pytest.raises(BadInputError, match=f"{out.shard} is not as mixclimb wrote it; move it away"):
        # An old receipt of a translation has no digests, so only writing the part again can tell.
        out.deliver(letter) if released and isinstance(out, Translating) else out.look()
    assert out.contents() == before


@pytest.mark.parametrize("released", [False, True])
def test_a_file_that_was_copied_back_is_read_only_until_it_is_recorded_again(out, released, monkeypatch):
    if released:
        out.as_released("a")
    out.write(out.shard, out.files("a")[out.shard])
    out.deliver("a")
    monkeypatch.delattr(delivery, "_sha256_at")
    assert out.holds("a")
    assert out.contents() == out.files("a")


@pytest.mark.parametrize("released", [False, True])
def test_deleted_files_come_again_and_untouched_ones_are_replaced(out, released):
    out.place.files.delete([out.place.uri(out.shard)], out.place.root)
    assert not out.holds("a")
    out.deliver("a")
    assert out.contents() == out.files("a")
    if released:
        out.as_released("a")
    out.deliver("b")
    assert (out.contents(), out.holds("b")) == (out.files("b"), True)


@pytest.mark.parametrize("content", [b"", None], ids=["cut off", "of the same size"])
def test_the_only_whole_copy_is_not_replaced(out, content):
    path = out.stored("a", out.source)
    path.write_bytes(path.read_bytes().upper() if content is None else content)
    with pytest.raises(BadInputError, match=f"{out.shard} is of an earlier .* does not hold whole"):
        out.deliver("b")
    assert out.contents() == out.files("a")


def test_nothing_trains_for_a_folder_that_holds_the_only_copy(out):
    plan = Plan(lambda step: None, out.store.root, wanted={"anneal-1": Work(None, "search", None)})
    refuse_to_work_for_a_full_folder(plan, "r", out.inputs())
    out.stored("a", out.source).unlink()
    with pytest.raises(BadInputError, match=f"{out.shard} is of an earlier"):
        refuse_to_work_for_a_full_folder(plan, "r", out.inputs())


def test_another_store_is_refused_at_once(out, tmp_path):
    out.store = Store(str(tmp_path / "another"))
    with pytest.raises(BadInputError, match=r"does not hold whole|was not written from this store"):
        out.look()


def test_a_replacement_that_cannot_be_read_leaves_the_folder_as_it_was(out):
    out.deliver("b")
    out.deliver("a")
    out.stored("b", out.source).unlink()
    with pytest.raises((BadInputError, FileNotFoundError)):
        out.deliver("b")
    assert (out.contents(), out.holds("a")) == (out.files("a"), True)


def test_a_file_that_is_changed_during_the_drafting_is_kept(out, monkeypatch):
    add = delivery.Replacement.add

    def add_while_the_user_edits(replacement, name, path):
        add(replacement, name, path)
        out.write(out.shard, b"mine")

    monkeypatch.setattr(delivery.Replacement, "add", add_while_the_user_edits)
    with pytest.raises(BadInputError, match="is not as mixclimb wrote it"):
        out.deliver("b")
    assert out.contents() == out.files("a") | {out.shard: b"mine"}


def test_a_delivery_that_is_killed_at_any_point_mixes_nothing_and_is_finished_by_the_next(out, monkeypatch):
    out.deliver("b")
    for survived in itertools.count():
        out.deliver("a")
        calls = itertools.count()

        def dying(method, calls=calls, survived=survived):
            def call(*arguments):
                if next(calls) >= survived:
                    raise Killed
                return method(*arguments)

            return call

        with monkeypatch.context() as patch:
            for files in {type(out.place.files), type(out.store.files)}:
                for name in ("write", "upload", "move", "delete"):
                    patch.setattr(files, name, dying(getattr(files, name)))
            patch.setattr("mixclimb.scratch._remove", lambda folder: None)
            try:
                out.deliver("b")
                break
            except Killed:
                pass
        found = out.contents()
        assert any(found.items() <= out.files(letter).items() for letter in "ab")
        assert "README.md" not in found or found in (out.files("a"), out.files("b"))
        assert not out.holds("b") or found == out.files("b")
        out.deliver("b")
        assert (out.contents(), out.holds("b")) == (out.files("b"), True)
        assert not delivery.has_drafts(out.place, out.writer)
    assert survived > 5


def test_drafts_go_when_their_writer_is_dead_and_not_before(tmp_path):
    store = Store(str(tmp_path))
    (folder := tmp_path / "steps" / "scan-1").mkdir(parents=True)
    dead, live, just_made, long_empty, notes = (folder / f".{name * 32}" for name in "abcdx")
    for path in (dead, live, notes):
        path.write_text("half")
    just_made.touch()
    long_empty.touch()
    os.utime(long_empty, (0, 0))
    with live.open("ab") as file:
        hold(file)
        store.check()
    assert set(folder.iterdir()) == {live, just_made, notes}


def test_a_file_is_uploaded_from_another_disk(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        (source := Path(other, "source")).write_text("text")
        Store(str(tmp_path)).files.upload(source, str(tmp_path / "copy"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"copy": "text"}


def test_a_write_that_fails_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError):
        Store(str(tmp_path)).files.write(str(tmp_path / "taken"), b"text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
