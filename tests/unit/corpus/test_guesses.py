import pytest

from mixclimb.corpus.guesses import Columns, doubt_about_type, text_candidates

QUESTION = "Which gas do plants take in from the air?"


def columns_of(row):
    columns = Columns()
    columns.add_row(row)
    return columns


def test_hashes_with_spaces_between_them_are_no_text():
    assert text_candidates(columns_of({"hashes": "ab12cd ef34ab " * 400, "body": QUESTION})) == ["body"]


@pytest.mark.parametrize(
    ("others", "named"),
    [
        ({"correct": "CO2"}, "correct"),
        ({"label": 1, "alternatives": ["O2", "CO2"]}, "alternatives"),
        ({"answer": "B", "answer_a": "O2", "answer_b": "CO2"}, "answer_a"),
    ],
)
def test_answers_and_choices_under_other_names_are_asked_about(others, named):
    assert repr(named) in doubt_about_type(columns_of({"question": QUESTION} | others))
