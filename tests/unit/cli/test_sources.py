"""`init` and `inspect` on a folder of sources."""

import gzip
import json
import random
import re

import pytest

from mixclimb.api.load import load_resources
from mixclimb.corpus import extent
from mixclimb.corpus.folders import find_sources
from mixclimb.corpus.listing import list_data_files, list_files
from mixclimb.corpus.reading import Reading
from tests.support.corpora import CLEAN, inspect, parquet, write, zstd
from tests.support.rounds import mixclimb_here, read_jsonl
from tests.support.translations import news


def texts(count, seed):
    draw = random.Random(seed)
    return [news(draw, draw.randint(4, 16)) for _ in range(count)]


def lines(rows):
    return "".join(json.dumps(row) + "\r\n" for row in rows).encode()


POOL = {
    "README.md": "# Our pool",
    "logs/2024/a.log": "done",
    "scripts/download.sh": "wget",
    "web/2023/0.parquet": parquet({"text": texts(40, 0), "language": ["en", "de"] * 20}),
    "web/2024/0.parquet": parquet({"text": texts(40, 1), "edu_score": [2.5] * 40}),
    "web/download.sh": "wget",
    "code/lang=c/0.jsonl.zst": zstd(lines({"content": text, "path": "a.c"} for text in texts(30, 2))),
    "Maths (2024)/all.jsonl": lines({"problem": text, "solution": text[::-1]} for text in texts(20, 3)),
    "Bücher/Faust.txt": "\n".join(texts(10, 4)).encode("utf-16"),
    "Bücher/cover.jpg": "x",
    "old/empty.jsonl": "",
    "wiki.jsonl.gz": gzip.compress(lines({"title": "A b", "body": {"plain": text}} for text in texts(25, 5))),
}
MATHS = "--text-column", "maths-2024=problem"


@pytest.fixture
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "pool", POOL)


def started(*options):
    result = mixclimb_here("init", *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def spec_in(folder):
    return load_resources(folder / "round.yaml")[0].spec


def test_init_writes_a_source_for_each_folder_with_its_own_column(pool, tmp_path):
    printed = started("pool/", *MATHS, "--output", "work/round.yaml")
    assert [(each.name, each.uri, each.text_column) for each in spec_in(tmp_path / "work").pool.sources] == [
        ("bucher", "../pool/Bücher", "text"),
        ("code", "../pool/code", "content"),
        ("maths-2024", "../pool/Maths (2024)", "problem"),
        ("web", "../pool/web", "text"),
        ("wiki", "../pool/wiki.jsonl.gz", "body.plain"),
    ]
    assert "code: 30 documents of" in printed
    assert "old: no documents, so it is left out" in printed
    assert "README.md, logs/2024/a.log, scripts/download.sh, web/download.sh" in printed
    assert mixclimb_here("validate", "work/round.yaml").returncode == 0
    # A twentieth of each source's documents, so that the one book is not lost to the goal.
    assert len(read_jsonl(tmp_path / "work" / "round-goal.jsonl")) == 0 + 1 + 1 + 4 + 1


def test_the_cuts_that_init_suggests_are_valid(pool, tmp_path):
    started("pool", *MATHS)
    text = (file := tmp_path / "round.yaml").read_text()
    assert spec_in(tmp_path).focus is None
    file.write_text(re.sub("# (?=labelColumns:|quantiles:|focus:)", "", text))
    assert spec_in(tmp_path).focus.tokens == spec_in(tmp_path).export.tokens
    cuts = {each.name: (each.label_columns, each.quantiles) for each in spec_in(tmp_path).pool.sources}
    assert {name: cut for name, cut in cuts.items() if any(cut)} == {"web": (["language"], {"edu_score": 3})}


def test_a_tiny_source_does_not_shrink_the_round_to_nothing(pool, tmp_path):
    write(pool, {"web/2025/0.parquet": parquet({"text": texts(3000, 6)})})
    started("pool", *MATHS)
    assert spec_in(tmp_path).export.tokens == pytest.approx(inspect(pool, *MATHS)["bytes"] / 5 / 50, rel=0.05)


def test_a_goal_inside_the_folder_is_no_source(pool, tmp_path):
    started("pool", *MATHS, "--goal", "./pool/wiki.jsonl.gz", "--domain-column", "language")
    sources = spec_in(tmp_path).pool.sources
    assert {each.name: each.domain_column for each in sources[2:]} == {"maths-2024": None, "web": "language"}


@pytest.mark.parametrize("command", ["init", "inspect"])
@pytest.mark.parametrize(
    ("options", "messages"),
    [
        ([], ["several columns: .*--text-column maths-2024=COLUMN"]),
        (["--text-column", "text"], ["no column 'text' .* code=COLUMN", "maths-2024=COLUMN", "wiki=COLUMN"]),
        (["--text-column", "maths=problem"], ["there is no source 'maths'; they are bucher, code, maths-2024"]),
        ([*MATHS, "--text-column", "maths-2024=solution"], ["names both problem and solution for maths-2024"]),
        ([*MATHS, "--domain-column", "topic"], ["none of the sources has a column 'topic'"]),
        ([*MATHS, "--domain-column", "web=topic"], ["none of the files has a column 'topic'"]),
    ],
)
def test_what_has_two_readings_or_none_is_asked_about_at_once(pool, tmp_path, command, options, messages):
    result = mixclimb_here(command, "pool", *options)
    assert result.returncode == 2
    assert all(re.search(message, result.stderr) for message in messages), result.stderr
    assert list(tmp_path.iterdir()) == [pool]


def test_inspect_gives_each_sources_size_and_cost_and_their_sum(pool):
    found = inspect(pool, *MATHS)
    sources = {each["name"]: each for each in found["sources"]}
    assert [each["documents"] for each in sources.values()] == [1, 30, 20, 0, 80, 25]
    assert sources["code"]["bytes"] == len("".join(texts(30, 2)))
    assert (found["documents"], found["bytes"]) == (156, sum(each["bytes"] for each in sources.values()))
    assert sources["web"]["embeddingHours"] == pytest.approx(4 * sources["maths-2024"]["embeddingHours"])
    assert re.search(r"code +content +1 +30 +[\d.]+ kB +[\d.]+% ", mixclimb_here("inspect", pool, *MATHS).stdout)


@pytest.mark.parametrize(
    ("folders", "wanted", "names"),
    [
        (["web", "Web", "focus", "中文"], None, ["focus-2", "web", "web-2", "source"]),
        (["c4", "pes2o", "_temporary"], None, ["c4", "pes2o"]),
        (["data"], None, []),
        (["lang=en", "lang=de"], None, []),
        (["train", "validation"], None, []),
        (["CC-MAIN-2023-06", "CC-MAIN-2024-10"], None, []),
        (["0a", "1f", "b3"], None, []),
        (["2023", "2024"], True, ["2023", "2024"]),
        (["web", "code"], False, []),
    ],
)
def test_folders_are_sources_unless_they_are_named_as_parts_of_one_corpus(tmp_path, folders, wanted, names):
    write(tmp_path, {f"{folder}/a.jsonl": CLEAN for folder in folders})
    assert [each.name for each in find_sources(".", tmp_path, list_files(".", tmp_path), wanted)] == names
    assert not find_sources("*/*.jsonl", tmp_path, list_files("*/*.jsonl", tmp_path), None)


def test_a_source_that_cannot_be_read_is_never_passed_over(pool):
    write(pool, {"tables/a.csv": "text\nA row."})
    assert "tables/a.csv is in a format that mixclimb cannot read" in mixclimb_here("init", "pool", *MATHS).stderr


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "parquet", "txt"])
def test_a_large_sources_size_is_estimated_from_the_starts_of_a_few_files(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(extent, "_BYTES_OF_A_FILE", 200_000)
    monkeypatch.setattr(extent, "_FILES_ESTIMATED", 2)
    files = {f"{at}.{suffix}": texts(count, at) for at, count in enumerate([20, 900, 300, 600])}
    for name, own in files.items():
        rows = lines({"text": text, "id": at} for at, text in enumerate(own))
        forms = {
            "jsonl": rows,
            "jsonl.gz": gzip.compress(rows, 1),
            "parquet": parquet({"text": own}),
            "txt": "".join(own),
        }
        write(tmp_path, {name: forms[suffix]})
    found = extent.estimate(list_data_files(".", tmp_path), Reading(text_column="text"))
    assert not found.is_exact
    assert found.documents == pytest.approx(4 if suffix == "txt" else 1820, rel=0.1)
    assert found.bytes == pytest.approx(sum(len(text) for own in files.values() for text in own), rel=0.1)
