"""What the cheap steps find in tasks and clusters, before any model trains."""

import json
from functools import partial

import pytest
from lm_eval.tasks import TaskManager

from mixclimb.errors import BadInputError
from mixclimb.evaluate.harness import harness_examples
from tests.support.rounds import clustering_round, write_jsonl

QUESTION = "Which gas do green plants take from the air by day?"
BY_LABEL = {"labelColumn": "shelf", "embedder": None, "fineClusters": None, "clusters": None}


@pytest.fixture
def quiz(tmp_path, monkeypatch):
    """Defines a harness task whose examples have the given labels, and returns its folder."""
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    # Indexing the harness's own tasks takes seconds.
    monkeypatch.setattr("lm_eval.tasks.TaskManager", partial(TaskManager, include_defaults=False))

    def define(labels, shots=(0,), **settings):
        def rows(labels):
            questions = [QUESTION, *(f"Is {n} even?" for n in range(20))]
            return [{"q": q, "choices": ["yes", "no"], "label": at} for q, at in zip(questions, labels, strict=False)]

        files = {
            split: str(write_jsonl(tmp_path / f"{split}.jsonl", rows(each)))
            for split, each in (("test", labels), ("train", shots))
        }
        definition = {
            "task": "quiz",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": files},
            "test_split": "test",
            "fewshot_split": "train",
            "output_type": "multiple_choice",
            "doc_to_text": "Question: {{q}}\nAnswer:",
            "doc_to_choice": "choices",
            "doc_to_target": "label",
        }
        (tmp_path / "tasks").mkdir()
        (tmp_path / "tasks" / "quiz.yaml").write_text(json.dumps(definition | settings))
        return tmp_path / "tasks"

    return define


@pytest.mark.parametrize(
    ("labels", "shots", "message"),
    [
        ([0, -1], [0], "quiz, example 2: the label -1 "),
        ([0, 2], [0], "quiz, example 2: the label 2 "),
        ([2, 0], [0], "quiz has no examples, or its first has .* a label past its last choice"),
        ([0, None], [0], "quiz, example 2: the label None "),
        (["yes", ""], ["no"], "quiz, example 2: the label '' "),
        ([0, 1], [-1], "quiz, an example that is shown as a shot: the label -1 "),
    ],
)
def test_a_harness_label_that_names_no_choice_is_refused(quiz, labels, shots, message):
    with pytest.raises(BadInputError, match=message):
        list(harness_examples("quiz", quiz(labels, shots), 1, 8))


def test_a_generated_answer_is_the_choice_that_its_label_names(quiz):
    examples = harness_examples("quiz", quiz([1, 0], output_type="generate_until"), 1, 8)
    assert [each.endings for each in examples] == [[" no"], [" yes"]]


def test_a_short_question_is_found_without_its_template(quiz, empty, tmp_path):
    texts = [f"A quiz. {QUESTION} Think hard.", *(f"Filler number {n}." for n in range(9))]
    write_jsonl(
        tmp_path / "pool" / "a.jsonl",
        [{"text": text, "source": "web", "shelf": "ab"[n % 2]} for n, text in enumerate(texts)],
    )
    tasks = [{"name": "quiz", "harness": "quiz", "uri": str(quiz([0, 1] * 6))}]
    found = empty.run(clustering_round(tmp_path, clustering=BY_LABEL, evaluation={"tasks": tasks}))
    assert found.pool.leaked == 1


def test_a_cluster_of_a_few_books_and_many_pages_is_described_by_its_tokens(empty, tmp_path):
    books = [f"Title page {n}. " + "The whale dived under the harpoon. " * 3000 for n in range(4)]
    pages = [f"Accept the cookies of site {n} to read the newsletter. " * 3 for n in range(500)]
    rows = [{"text": text, "source": "novels", "shelf": "mixed"} for text in books]
    rows += [{"text": text, "source": "web", "shelf": "mixed"} for text in pages]
    rows += [{"text": f"The cell {n} splits in two.", "source": "web", "shelf": "other"} for n in range(50)]
    write_jsonl(tmp_path / "pool" / "a.jsonl", rows)
    mixed, _ = empty.run(clustering_round(tmp_path, clustering=BY_LABEL)).clusters
    assert list(mixed.domains) == ["novels", "web"]
    assert mixed.domains["novels"] == pytest.approx(0.83, abs=0.06)
    assert set(mixed.keywords[:4]) == {"dived", "harpoon", "under", "whale"}
    assert sum("whale" in passage for passage in mixed.samples) >= 2
