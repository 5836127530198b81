import pytest

from mixclimb.errors import BadInputError
from mixclimb.evaluate.examples import (
    Example,
    Generation,
    most_kept_together,
    scoring_version,
    split_examples,
    with_distinct_ids,
    with_shots,
)
from mixclimb.evaluate.harness import bare_texts, choice_index

WRITE = Generation(stop=[], max_new_tokens=8)


def asked(stem, *endings, **fields):
    return Example(text=stem, prompt=f"{stem}:", endings=list(endings), **fields)


def test_examples_of_one_stem_go_to_both_sides_and_a_shot_takes_only_its_copies():
    examples = [asked("Which is right?", f" {n} is", f" {n} are") for n in range(60)]
    copies = [asked("which  is right?", *each.endings[::-1], answer=1) for each in examples]
    apart = with_distinct_ids(examples + copies, most_kept_together(120, None))
    assert [each.id for each in apart[:60]] == [each.id for each in apart[60:]]
    assert len({each.id for each in apart}) == 60
    assert 40 < len(split_examples(apart, "both", None)["search"]) < 80
    assert len(with_shots(apart, 2)) == 116


def test_a_few_examples_of_one_stem_stay_on_its_side_and_are_not_lost_with_a_shot():
    examples = [asked(f"Stem {n // 2}", f" {n}", " no") for n in range(400)]
    assert with_distinct_ids(examples, most_kept_together(400, None)) == examples
    assert len(with_shots(examples, 3)) == 397
    assert all(each.shares_stem for each in with_distinct_ids(examples, most_kept_together(400, 10)))


def test_two_solutions_with_one_result_are_copies():
    solutions = [" 2 + 2\n#### 4", " 2 * 2\n#### 4", " #### 5"]
    first, second, third = with_distinct_ids([asked("Go on", each, generation=WRITE) for each in solutions])
    assert first.id == second.id != third.id


@pytest.mark.parametrize(
    ("example", "version"),
    [
        (Example(text="Any text"), None),
        (asked("Q", " yes", " no"), None),
        (Example(text="Q", prompt="Q: ", endings=["yes", "no"]), None),
        (asked("Q", " 4", generation=WRITE), 2),
        (asked("Q", "4", generation=WRITE), 3),
        (asked("Q", " yes", "no"), 3),
        (Example(text="Q", prompt="Q:\n", endings=[" yes", " no"]), 3),
    ],
)
def test_only_tasks_whose_scores_changed_ask_for_a_later_scorer(example, version):
    assert scoring_version([example]) == version


@pytest.mark.parametrize("label", [-1, 2, True, False, 1.0, None, "", "maybe", "1", [0]])
def test_a_label_that_names_no_choice_is_refused(label):
    with pytest.raises(BadInputError, match=r"quiz: the label .* is neither a choice nor the index of one, 0 to 1"):
        choice_index(label, ["yes", "no"], "quiz")


def test_a_label_is_an_index_or_a_choices_text():
    assert [choice_index(label, ["1", "2"], "quiz") for label in (0, 1, "1", "2")] == [0, 1, 0, 1]


def test_a_question_is_taken_out_of_its_template():
    row = {"id": "x1", "question": {"stem": " why is it so? "}, "choices": ["Red", "Blue"], "note": "Unused"}
    assert bare_texts(row, "Question: Why is it so?\nA. Red\nB. Blue\nAnswer:") == ["why is it so?"]
