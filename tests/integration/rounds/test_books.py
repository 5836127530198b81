"""Text files go all the way through a round."""

import shutil

from tests.support.rounds import read_jsonl, tiny_round


def test_text_files_are_clustered_scored_and_exported_beside_shards(inline, corpus, tmp_path):
    data = shutil.copytree(corpus, tmp_path / "data")
    shard_path = data / "pool" / "algebra.jsonl"
    books = {f"pool/books/{at}.txt": row["text"] for at, row in enumerate(read_jsonl(shard_path))}
    goals = {f"goal/{at}.md": row["text"] for at, row in enumerate(read_jsonl(data / "tasks" / "algebra.jsonl"))}
    shard_path.unlink()
    for name, text in (books | goals | {"pool/README.md": "About this corpus."}).items():
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).write_text(text)
    changes = {
        "evaluation": {"tasks": [{"name": "algebra", "uri": str(data / "goal")}]},
        "search": {"iterations": [2]},
        "export": {"uri": str(tmp_path / "mix"), "tokens": "20K", "format": "jsonl"},
    }
    inline.run(tiny_round(data, target=None, **changes))
    rows = [row for path in (tmp_path / "mix").glob("train-*") for row in read_jsonl(path)]
    exported = {"pool/" + row["id"].removesuffix(":1"): row["text"] for row in rows if ".jsonl" not in row["id"]}
    assert exported
    assert exported.items() <= books.items()
