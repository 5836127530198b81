from tests.support.chat import in_german
from tests.support.rounds import resource, write_jsonl
from tests.support.translations import rows_in


def test_each_source_is_translated_in_its_own_column_and_accounted_for_by_its_clusters(inline, chat, rows, tmp_path):
    write_jsonl(tmp_path / "news" / "a.jsonl", rows[:20])
    write_jsonl(tmp_path / "notes" / "a.jsonl", [{"id": row["id"], "body": row["text"]} for row in rows[20:]])
    sources = [
        {"name": "news", "uri": f"{tmp_path}/news", "labelColumns": ["cluster"]},
        {"name": "notes", "uri": f"{tmp_path}/notes", "textColumn": "body"},
    ]
    translation = {"languages": {"source": "en", "target": "de"}, "translator": chat.translator(), "shards": 2}
    spec = {"pool": {"sources": sources}, "translation": translation | {"output": {"format": "jsonl"}}}
    (split,) = inline.run(resource("MixtureRound", "named", spec)).translation.splits
    kept = {cluster.name: cluster.documents.kept for cluster in split.clusters}
    assert kept == {"news-a": 7, "news-b": 7, "news-c": 6, "notes": 20}
    written = {row["id"]: row for row in rows_in(split.output)}
    for at, row in enumerate(rows):
        assert written[row["id"]]["text" if at < 20 else "body"] not in (None, "", row["text"])


def test_two_columns_of_one_file_are_each_translated_for_themselves(inline, chat, rows, tmp_path):
    pairs = [{"problem": rows[at]["text"], "solution": rows[at + 10]["text"]} for at in range(10)]
    uri = str(write_jsonl(tmp_path / "maths.jsonl", pairs))
    translation = {"languages": {"source": "en", "target": "de"}, "translator": chat.translator(), "shards": 2}
    sources = [{"name": column, "uri": uri, "textColumn": column} for column in ("problem", "solution")]
    spec = {"pool": {"sources": sources}, "translation": translation | {"output": {"format": "jsonl"}}}
    outcome = inline.run(resource("MixtureRound", "maths", spec))
    assert rows_in(outcome.translation.output) == [
        pair | {column: in_german(pair[column])} for column in ("problem", "solution") for pair in pairs
    ]
