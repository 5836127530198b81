"""Plain text files are documents, notes beside the data are not, and nothing else is passed over."""

import gzip

import pytest

from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.rows import LARGEST_DOCUMENT_BYTES
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError
from tests.support.corpora import CLEAN, TEXTS, inspect, texts, write, zstd

BOOK = "Grüße, 世界.\n\nChapter 2\n"
BOOKS = {
    "a.txt": BOOK,
    "A.TXT": BOOK.replace("\n", "\r\n").encode("utf-8-sig"),
    "a.text": BOOK.encode("utf-16"),
    "a.md.gz": gzip.compress(BOOK.encode()),
    "a.markdown.zst": zstd(BOOK.encode()),
    "license-to-kill.txt": BOOK,
    "readme-driven-design.md": BOOK,
    "Changes.txt": BOOK,
}


@pytest.mark.parametrize("column", ["text", "doc.body"])
@pytest.mark.parametrize("name", BOOKS)
def test_a_text_file_is_one_document_under_any_column(tmp_path, name, column):
    assert texts(write(tmp_path, {name: BOOKS[name]}), column) == [BOOK]
    found = inspect(tmp_path, "--text-column", column)
    assert (found["documents"], found["characters"], found["columns"]) == (1, len(BOOK), [column])


def test_what_lies_beside_the_data_is_no_document(tmp_path):
    beside = [
        "README.md",
        "readme.txt",
        "README_zh-CN.md",
        "README",
        "books/README.md",
        "LICENSE",
        "LICENSE-MIT.txt",
        "licence.txt",
        "NOTICE",
        "SHA256SUMS",
        "checksums.txt",
        "md5sum.txt",
        "a.jsonl.sha256",
        "requirements.txt",
        "CITATION.cff",
        "round.yaml",
        "download.sh",
        "assets/plot.png",
        "logs/task_0.log",
        "weights.json",
        "pool.py",
    ]
    files = dict.fromkeys(beside, "some words") | {"a.jsonl": CLEAN, "books/a.txt": BOOK, "completions/00000": ""}
    assert texts(write(tmp_path / "pool", files)) == [*TEXTS, BOOK]
    assert inspect(tmp_path / "pool")["ignoredFiles"] == sorted([*beside, "completions/00000"])


def test_a_note_is_read_if_it_is_asked_for_or_is_a_shard(tmp_path):
    write(tmp_path, {"a/README.md": BOOK, "b/README.md": BOOK, "README.jsonl": CLEAN})
    assert texts(tmp_path, uri="*/README.md") == [BOOK, BOOK]
    assert texts(tmp_path) == TEXTS


@pytest.mark.parametrize(
    "name", ["b.csv", "b.tsv", "b.html", "b.xml", "b.pdf", "b.rst", "src/b.py", "b", "books/b.epub", "k8s/b.yaml"]
)
def test_a_file_that_could_be_a_part_of_the_corpus_is_named_however_small(tmp_path, name):
    with pytest.raises(BadInputError, match=f"{name} is in a format that mixclimb cannot read, as is z.tex"):
        list_data_files(".", write(tmp_path, {"a.jsonl": CLEAN, name: "x", "z.tex": "x"}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Grüße".encode("latin-1"), "text is not UTF-8"),
        (b"some \0 bytes", "it holds null bytes"),
        (b"a" * (LARGEST_DOCUMENT_BYTES + 1), "a text file is one document, and the limit is"),
    ],
    ids=["latin-1", "binary", "too long"],
)
def test_a_damaged_text_file_is_named_or_on_request_counted(tmp_path, content, message):
    with pytest.raises(BadInputError, match=f"b.txt.zst: {message}"):
        inspect(write(tmp_path, {"a.txt": BOOK, "b.txt.zst": zstd(content), "c.txt": "\n"}))
    found = inspect(tmp_path, "--skip-damaged")
    assert (found["documents"], found["damagedRows"], found["empty"]) == (1, 1, 1)


def test_json_lines_under_the_name_of_a_text_file_are_not_one_document(tmp_path):
    with pytest.raises(BadInputError, match=r"a\.jsonl\.txt holds JSON Lines"):
        inspect(write(tmp_path, {"a.jsonl.txt": CLEAN.replace("text", "body")}))


def test_a_text_file_takes_its_label_from_its_folder_or_has_none(tmp_path):
    write(tmp_path, {"a.jsonl": '{"text": "a", "source": "web"}', "source=books/a.txt": BOOK, "b.txt": BOOK})
    assert inspect(tmp_path, "--domain-column", "source")["domains"] == {"web": 1, "books": 1, "(none)": 1}
    with pytest.raises(BadInputError, match=r"b\.txt is plain text, so it has no column 'source'"):
        inspect(tmp_path / "b.txt", "--domain-column", "source")


def test_a_text_file_does_not_slip_past_the_pruning_by_quality(tmp_path):
    write(tmp_path, {"a.jsonl": '{"text": "a", "score": 4}', "b.txt": BOOK})
    needed = {"text": "spec.pool.textColumn", "score": "spec.pool.quality.columns"}
    with pytest.raises(BadInputError, match=r"quality\.columns: .*b\.txt is plain text"):
        checked_files(".", tmp_path, needed, skip_damaged=False)
