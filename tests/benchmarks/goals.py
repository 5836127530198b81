"""Rounds on the benchmark corpus whose tasks are, or are not, among the pool's sources."""

import pyarrow.compute as pc
import pyarrow.parquet as pq

from tests.support.rounds import EMBEDDER, merged, read_jsonl, resource, write_jsonl

LEFT_OUT = ["textbook_physics", "news", "python_docs", "competition_math"]
QUIZZES, QUIZ_QUESTIONS = ["arc_easy", "mmlu_stem"], 600
GOALS = {
    "science": ["textbook_physics", "competition_math", *QUIZZES],
    "prose and docs": ["news", "python_docs"],
    "in the pool": ["gsm8k", "textbook_microbiology", "legal_policies"],
}
GOALS["broad"] = [*(task for tasks in GOALS.values() for task in tasks), "novels", "wikitext"]
FOCUSED = {"focus": {"tokens": "200K"}, "search": {"iterations": [6, 3, 3]}}


def write_goals(corpus, folder):
    """Writes the pool and the general data without some of their sources, and each task as texts."""
    if folder.exists():
        return folder
    for path in sorted([*corpus.glob("pool/*.parquet"), *corpus.glob("general/*.parquet")]):
        table = pq.read_table(path)
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        pq.write_table(table.filter(~pc.field("source").isin(LEFT_OUT)), folder / path.parent.name / path.name)
    for path in corpus.glob("eval/heldout/*.jsonl"):
        write_jsonl(folder / "tasks" / path.name, read_jsonl(path))
    for quiz in QUIZZES:
        rows = read_jsonl(corpus / "eval" / f"{quiz}.jsonl")
        rows = rows[:: len(rows) // QUIZ_QUESTIONS][:QUIZ_QUESTIONS]
        solved = [row | {"text": f"{row['question']} {row['choices'][row['answer']]}"} for row in rows]
        write_jsonl(folder / "tasks" / f"{quiz}.jsonl", solved)
    return folder


def text_tasks(data, names):
    return [{"name": name, "uri": f"{data}/tasks/{name}.jsonl"} for name in names]


def goal_round(data, goal, name, *changes):
    spec = {
        "pool": {"uri": f"{data}/pool", "domainColumn": "source"},
        "general": {"uri": f"{data}/general", "share": 0.3},
        "clustering": {"embedder": {"model": EMBEDDER, "mode": "static"}, "fineClusters": 128, "clusters": 15},
        "evaluation": {"tasks": text_tasks(data, GOALS[goal])},
        "tokenizer": {"vocabulary": 2048},
        "proxy": {"base": {"preset": "nano", "pretrainTokens": "800K"}, "tokens": "100K"},
        "search": {"iterations": [12, 8, 4]},
        "target": {
            "base": {"preset": "micro", "pretrainTokens": "800K"},
            "tokens": "200K",
            "seeds": 2,
            "baselines": ["uniform", "affinity"],
        },
    }
    for change in changes:
        spec = merged(spec, change)
    return resource("MixtureRound", f"{goal.replace(' ', '-')}-{name}", spec)
