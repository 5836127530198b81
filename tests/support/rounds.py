"""A round that is real in every part, and as small as it can be."""

import copy
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import pytest

from mixclimb.cli.main import main
from mixclimb.corpus.installed import PACKAGE_TEXTS
from mixclimb.store.locate import files_at

MIXCLIMB = str(Path(sys.executable).with_name("mixclimb"))
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_corpus(folder):
    seen = set()

    def rows(shelf, characters):
        texts = PACKAGE_TEXTS[shelf].texts(PACKAGE_TEXTS[shelf].files(), characters, seen)
        return [{"text": text, "source": shelf} for text in texts]

    for shelf in ("algebra", "cpp-code", "cloud-services"):
        write_jsonl(folder / "pool" / f"{shelf}.jsonl", rows(shelf, 80_000))
    write_jsonl(folder / "general" / "library.jsonl", rows("python-library", 80_000))
    write_jsonl(folder / "tasks" / "algebra.jsonl", rows("algebra", 12_000))
    return folder


def upload_folder(folder, uri):
    for path in Path(folder).rglob("*"):
        if path.is_file() and ".cache" not in path.relative_to(folder).parts:
            files_at(uri).write(f"{uri}/{path.relative_to(folder)}", path.read_bytes())
    return uri


def merged(base, changes):
    """Changes nested fields. None removes one."""
    result = copy.deepcopy(base)
    for field, value in changes.items():
        if value is None:
            result.pop(field, None)
        elif isinstance(value, dict) and isinstance(result.get(field), dict):
            result[field] = merged(result[field], value)
        else:
            result[field] = value
    return result


def resource(kind, name, spec):
    return {"apiVersion": "mixclimb.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def tiny_round(data, name="tiny", **changes):
    base = {"preset": "nano", "pretrainTokens": "16K"}
    spec = {
        "pool": {"uri": f"{data}/pool", "domainColumn": "source"},
        "general": {"uri": f"{data}/general", "share": 0.25},
        "clustering": {"embedder": {"model": EMBEDDER, "mode": "static"}, "fineClusters": 12, "clusters": 3},
        "evaluation": {"tasks": [{"name": "algebra", "uri": f"{data}/tasks/algebra.jsonl"}]},
        "tokenizer": {"vocabulary": 400},
        "proxy": {"base": base, "tokens": 8192},
        "search": {"iterations": [3, 1]},
        "target": {"base": base, "tokens": 12288, "seeds": 2, "baselines": ["uniform"]},
    }
    return resource("MixtureRound", name, merged(spec, changes))


def clustering_round(data, **changes):
    return tiny_round(data, **dict.fromkeys(["general", "evaluation", "proxy", "search", "target"]) | changes)


def tiny_arm(data, /, name="arm", **changes):
    spec = {
        "data": {"uri": f"{data}/pool"},
        "base": {"preset": "nano", "scratch": True},
        "tokens": 8192,
        "seeds": 1,
        "evaluation": {"tasks": [{"name": "algebra", "uri": f"{data}/tasks/algebra.jsonl"}], "limit": 3},
    }
    return resource("TargetArm", name, merged(spec, changes))


def write_resource(folder, document):
    path = folder / f"{document['metadata']['name']}.yaml"
    path.write_text(json.dumps(document))
    return path


def mixclimb(*arguments, **options):
    return subprocess.run([MIXCLIMB, *map(str, arguments)], capture_output=True, text=True, **options)


def mixclimb_here(*arguments):
    """Runs the command line in this process, which spares a short command the second that its imports take."""
    with (
        patch.object(sys, "argv", [MIXCLIMB, *map(str, arguments)]),
        redirect_stdout(TextIOWrapper(BytesIO(), "utf-8")) as stdout,
        redirect_stderr(TextIOWrapper(BytesIO(), "utf-8")) as stderr,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    for stream in (stdout, stderr):
        stream.seek(0)
    return subprocess.CompletedProcess(arguments, ended.value.code, stdout.read(), stderr.read())


def run_json(file, store):
    result = mixclimb("run", file, "--store", store, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
