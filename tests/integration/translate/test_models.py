"""Real models: one that translates, and one that cannot."""

import sys
from pathlib import Path

import ctranslate2
import pytest

from mixclimb.errors import BadInputError, RunError
from mixclimb.store.store import Store
from tests.support import servers
from tests.support.inline import Inline
from tests.support.rounds import write_jsonl
from tests.support.translations import T5, rows_in, shard

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEPT = [
    "```sh\nmake all # build it\n```",
    "`max_size`",
    "$x^2 < y$",
    "https://example.org/a_b",
    "|---|--:|",
    "Łódź",
    "😀",
]
STRUCTURED = f"""# How to start

The house is very old. We do not know who built it.

{KEPT[0]}

- Set {KEPT[1]} before you begin, so that {KEPT[2]} holds.
- Read **the whole guide** at {KEPT[3]} today.

| Name | Price |
{KEPT[4]}
| The red apple | 1.50 |

\tShe lives in {KEPT[5]} and is happy {KEPT[6]}
""".replace("\tShe", "She")


@pytest.fixture(scope="module")
def inline(tmp_path_factory):
    return Inline(Store(str(tmp_path_factory.mktemp("store"))))


def test_t5_gives_german_and_keeps_the_structure(inline, rows, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"id": "page", "text": STRUCTURED}, *rows[:10]])
    page, *others = rows_in(inline.run(shard(source, T5)).output)
    assert len(others) == 10
    assert "Das Haus ist sehr alt." in page["text"]
    assert "Sie lebt in" in page["text"]
    assert all(page["text"].count(each) == STRUCTURED.count(each) for each in [*KEPT, "\n", "|", "**", "\n- ", "1.50"])


def test_t5_runs_on_the_device_that_its_step_was_given(inline, rows, tmp_path, monkeypatch):
    """With the CPU standing in for it."""
    places, on_the_cpu = set(), ctranslate2.Translator

    def translator(folder, device, compute_type, device_index=0):
        places.add((device, device_index))
        return on_the_cpu(folder, compute_type=compute_type)

    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 4)
    monkeypatch.setenv("MIXCLIMB_FIRST_DEVICE", "2")
    inline.run(shard(write_jsonl(tmp_path / "a.jsonl", rows[:1]), T5, compute={"devices": 1}))
    assert places == {("cuda", 2)}


def test_a_pair_that_t5_lacks_is_refused(inline, source):
    with pytest.raises(BadInputError, match=r"translator\.model: it translates en to de, .* not en to ja"):
        inline.run(shard(source, T5, languages={"target": "ja"}))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(CHAT_MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    port, log = servers.free_port(), tmp_path_factory.mktemp("served") / "log"
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with servers.running([*command, "--device", "cpu", "--dtype", "float32"], log, HF_HUB_OFFLINE="1"):
        servers.eventually(lambda: servers.answers(f"http://127.0.0.1:{port}/health"), seconds=180)
        yield {"backend": "openai", "endpoint": f"http://127.0.0.1:{port}/v1", "model": folder, "concurrency": 1}


def test_a_real_server_whose_model_cannot_translate_is_found_out(inline, served, rows, tmp_path):
    with pytest.raises(RunError, match=r"failed on 3 of the pilot's 3 passages") as stop:
        inline.run(shard(write_jsonl(tmp_path / "a.jsonl", rows[:3]), served))
    assert not {"rejected", "unanswered"} & set(str(stop.value).replace(")", " ").replace(",", " ").split())
