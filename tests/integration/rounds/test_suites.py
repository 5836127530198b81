"""The suites, through the harness's own definitions, on made-up rows in the columns of each public data set."""

from functools import cache

import datasets
import pytest
from datasets.exceptions import DatasetNotFoundError
from lm_eval.tasks import TaskManager

from mixclimb.api.suites import SUITES
from mixclimb.errors import BadInputError, UnavailableError
from mixclimb.evaluate.examples import Example
from mixclimb.evaluate.harness import harness_examples
from mixclimb.run.execute import execute
from mixclimb.steps.base import Order
from tests.support.rounds import clustering_round, read_jsonl, tiny_arm, write_jsonl

ROWS = range(6)
WRONG = ["a pear", "a plum", "12"]


def question(n, subject=None):
    return f"Which fruit did the grower of {subject or 'nothing'} put into basket number {n}?"


def right(n):
    return f"the apple {n}"


def choices(n):
    return [*WRONG[: n % 4], right(n), *WRONG[n % 4 :]]


def lettered(n, _):
    options = dict(zip(("option_a", "option_b", "option_c", "option_d"), choices(n), strict=True))
    return {"id": str(n), "instruction": question(n), **options, "option_e": None, "answer": "ABCD"[n % 4]}


ROW_OF = {
    "allenai/ai2_arc": lambda n, _: {
        "question": question(n),
        "choices": {"text": choices(n), "label": list("ABCD" if n else "1234")},
        "answerKey": "ABCD"[n % 4] if n else "1",
    },
    "cais/mmlu": lambda n, subject: {"question": question(n, subject), "choices": choices(n), "answer": n % 4},
    "Idavidrein/gpqa": lambda n, _: {
        "Question": f"{question(n)}\n",
        "Correct Answer": f"{right(n)}\n",
        **{f"Incorrect Answer {at}": text for at, text in enumerate(WRONG, 1)},
    },
    "openai/gsm8k": lambda n, _: {"question": question(n), "answer": f"Count them.\n#### {n}"},
    "HuggingFaceH4/MATH-500": lambda n, _: {
        "problem": question(n),
        "solution": f"Count them: $\\boxed{{{n}}}$.",
        "answer": str(n),
    },
    "alexandrainst/m_mmlu": lettered,
    "alexandrainst/m_arc": lettered,
    "alexandrainst/m_hellaswag": lambda n, _: {
        "activity_label": "Obst",
        "ctx_a": question(n),
        "ctx_b": "",
        "endings": choices(n),
        "label": str(n % 4),
    },
    "mrlbenchmarks/global-piqa-nonparallel": lambda n, _: {
        "prompt": question(n),
        f"solution{n % 2}": right(n),
        f"solution{1 - n % 2}": WRONG[0],
        "label": n % 2,
    },
}


def load_dataset(path, name):
    def rows(first):
        return datasets.Dataset.from_list([ROW_OF[path](first + n, name) for n in ROWS])

    scored = {"Idavidrein/gpqa": "train", "alexandrainst/m_hellaswag": "val"}.get(path, "test")
    return datasets.DatasetDict(dict.fromkeys(["train", "validation", "dev"], rows(100)) | {scored: rows(0)})


@pytest.fixture(scope="module")
def manager():
    """Indexing the harness's thousands of tasks takes seconds."""
    return cache(TaskManager)


@pytest.fixture(autouse=True)
def hub(manager, monkeypatch):
    monkeypatch.setattr("lm_eval.tasks.TaskManager", manager)
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)


@pytest.mark.parametrize("suite", SUITES)
def test_every_member_is_scored_on_the_text_of_its_answer(empty, corpus, tiny_gpt2, tmp_path, suite):
    base = {"preset": None, "scratch": None, "checkpoint": str(tiny_gpt2)}
    arm = tiny_arm(corpus, base=base, evaluation={"tasks": None, "suite": suite, "limit": None})
    scoring = empty.run(arm, until="evaluate")
    for (name, member), file in zip(SUITES[suite].items(), scoring.examples, strict=True):
        examples = [Example(**row) for row in read_jsonl(tmp_path / "store" / file.path)]
        assert len(examples) == len(ROWS) * (22 if name == "mmlu_stem" else 1), name
        for example in examples:
            n, ending = int(example.text.partition("number ")[2][0]), example.endings[example.answer]
            if member.type == "choice":
                assert ending == f" {right(n)}", name
                assert {each.strip() for each in example.endings} - {right(n)} <= set(WRONG), name
                assert not any(choice in example.prompt for choice in choices(n)), name
            else:
                assert ending in (f" Count them.\n#### {n}", f" Count them: $\\boxed{{{n}}}$."), name
                assert example.prompt.count(example.text[:8]) == member.shots + 1, name


def test_the_subjects_that_only_nanochat_counts_as_stem_are_kept_out_of_training(empty, tmp_path):
    subjects = ["anatomy", "formal_logic", "medical_genetics", "virology", "philosophy", "marketing"]
    rows = [{"text": f"A quiz. {question(1, each)} Think.", "source": "web", "shelf": each[-1]} for each in subjects]
    rows += [{"text": f"Filler {at}.", "source": "web", "shelf": row["shelf"]} for at, row in enumerate(rows)]
    write_jsonl(tmp_path / "pool" / "a.jsonl", rows)
    by_label = {"labelColumn": "shelf", "embedder": None, "fineClusters": None, "clusters": None}
    found = empty.run(
        clustering_round(tmp_path, clustering=by_label, evaluation={"tasks": None, "suite": "stem", "limit": None})
    )
    assert {task.name: task.leaked for task in found.tasks if task.leaked} == {"mmlu_stem": 4}


def test_the_shots_and_the_examples_past_the_limit_can_be_screened_for(empty, corpus, tmp_path):
    rows = [{"question": question(n), "choices": choices(n), "answer": n % 4} for n in ROWS]
    task = {"name": "quiz", "uri": str(write_jsonl(tmp_path / "quiz.jsonl", rows)), "type": "choice", "shots": 1}
    step = empty.run(tiny_arm(corpus, evaluation={"tasks": [task], "limit": 2}), until="split")
    execute(Order.of(step.changed(screens_all=True)), empty.store, lambda share, **gauges: None)
    scored, screened = (
        read_jsonl(next(tmp_path.glob(f"store/steps/split-*/*/{each}.jsonl"))) for each in ("verdict", "bare")
    )
    assert len(scored) == 2
    assert sorted(row["text"] for row in scored + screened) == [row["question"] for row in rows]


@pytest.mark.parametrize(
    ("cause", "error", "message"),
    [
        (DatasetNotFoundError("It is gated."), BadInputError, "gsm8k: It is gated. For .* set HF_TOKEN"),
        (ConnectionError("Couldn't reach it"), UnavailableError, "gsm8k: Couldn't reach it; set HF_ENDPOINT"),
        (ModuleNotFoundError("No module named 'own'"), BadInputError, "gsm8k does not load: No module named 'own'"),
    ],
)
def test_a_task_that_does_not_load_names_the_cause(monkeypatch, cause, error, message):
    def fail(**_):
        raise cause

    monkeypatch.setattr(datasets, "load_dataset", fail)
    with pytest.raises(error, match=message):
        list(harness_examples("gsm8k", None, 0, 8))
