"""Labels that hold terminal escapes, from the pool to a round's table and back."""

from pathlib import Path

from mixclimb.cli.summary import print_summary
from tests.support.rounds import read_jsonl, tiny_round, write_jsonl

LABELS = ["a\x1b[2J", "a\x07[2J", "a\u202e[2J"]


def test_they_are_spelled_out_and_the_table_still_starts_a_round(inline, corpus, tmp_path, capsys):
    for label, path in zip(LABELS, sorted(Path(corpus, "pool").glob("*.jsonl")), strict=True):
        write_jsonl(tmp_path / "pool" / path.name, [row | {"source": label} for row in read_jsonl(path)])
    clustering = {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None}
    changes = {"pool": {"uri": str(tmp_path / "pool")}, "clustering": clustering, "target": None}
    first = inline.run(tiny_round(corpus, "first", search={"iterations": [1]}, **changes))
    print_summary(first, ran=0, reused=0)
    for text in (capsys.readouterr().out, Path(first.table).read_text()):
        assert all(line.isprintable() for line in text.split("\n"))
        assert all(name in text for name in (r"a\u001b[2J", r"a\u0007[2J", r"a\u202e[2J"))

    search = {"iterations": [1], "warmStart": {"tables": [{"uri": first.table}]}}
    earlier = inline.run(tiny_round(corpus, "second", search=search, **changes)).trials[0]
    assert sorted(earlier.weights) == sorted(LABELS)
    assert (earlier.iteration, earlier.weights) == (0, first.trials[0].weights)
