"""A text file is translated as one document."""

import pytest

from tests.support.chat import in_german
from tests.support.translations import rows_in, shard


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_each_text_file_becomes_a_row(inline, chat, rows, tmp_path, kind):
    (books := tmp_path / "books").mkdir()
    for number, row in enumerate(rows[:3]):
        (books / f"{number}.txt").write_text(row["text"])
    document = shard(books, chat.translator(), output={"format": kind})
    document["spec"]["source"]["textColumn"] = "page.body"
    wanted = [{"id": f"{at}.txt:1", "page": {"body": in_german(row["text"])}} for at, row in enumerate(rows[:3])]
    assert rows_in(inline.run(document).output) == wanted
