"""The self-check, and the images that a student number picks."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from gazechain import teaching


@pytest.fixture
def said(capsys, monkeypatch):
    def said(answer, right, *, k=3, data=""):
        monkeypatch.setenv("GAZECHAIN_DATA", "")
        key = teaching.seal(right, {"K": "3"})
        monkeypatch.setenv("GAZECHAIN_DATA", data)
        teaching.check(answer, key, {"K": k})
        return capsys.readouterr().out.strip()

    return said


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (0.123, 0.12345),
        (np.float32(7), 7),
        (1e-17, 0.0),
        (np.True_, True),
        (" Normal", "normal"),
        (pd.Series([1, 2.5], ["a", "b"]), [1.0, 2.5]),
        (pd.Series([1, 2], dtype=object), [1, 2]),
        (pd.DataFrame([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        ([1, np.nan], [1, float("nan")]),
    ],
)
def test_a_right_answer_passes_in_any_usual_form(said, answer, right):
    assert said(answer, right) == "Correct."


@pytest.mark.parametrize(
    ("answer", "right", "hint"),
    [
        (..., 273.5, "Not answered"),
        ([..., 2], [273.5, 2], "Not answered"),
        (-273.5, 273.5, "sign"),
        (0.2735, 273.5, "units"),
        (273.5 * np.log(2), 273.5, "logarithm"),
        (1 / 273.5, 273.5, "upside down"),
        (0.7265, 0.2735, "opposite"),
        (280, 273.5, "a little too large"),
        (2734, 2735, "a little too small"),
        (1e-20, 2.735e-14, "too small"),
        (np.nan, 273.5, "missing"),
        ("many", 273.5, "a number"),
        (None, 273.5, "a number"),
        ({"a": 1}, 273.5, "a number"),
        ([[1], [2, 3]], 273.5, "a number"),
        (1, [273.5, 1], "should be 2"),
        ([1, 273.5], [273.5, 1], "order"),
        ([1, 9], [1, 273.5], "Value 2 is too small"),
        ("normal", "grey273", "not what"),
    ],
)
def test_a_wrong_answer_gets_a_hint_and_not_the_answer(said, answer, right, hint):
    message = said(answer, right)
    assert hint in message and "273" not in message and "Correct" not in message


def test_another_example_or_other_data_are_never_called_wrong(said):
    assert said(5, 7, k=4).startswith("Not checked") and "set K = 3" in said(5, 7, k=4)
    assert said(7, 7, k=4).startswith("Correct")
    assert "real data, and yours are simulated" in said(5, 7, data="simulated")


def test_a_student_number_picks_the_same_images_however_it_is_typed():
    assert teaching.images_for("0", 3) == [10, 42, 4] == teaching.images_for(0, 12)[:3]
    assert teaching.images_for(" 00123", 6) == teaching.images_for(123, 6)
    assert teaching.images_for("s12 34", 6) == teaching.images_for("S1234", 6)
    for student, count in [("", 1), (..., 1), (1.5, 1), ("1", 0), ("1", 61)]:
        with pytest.raises(ValueError):
            teaching.images_for(student, count)


def test_a_class_gets_different_sets_and_every_image_is_used():
    sets = [frozenset(teaching.images_for(1_000_000 + n, 6)) for n in range(300)]
    uses = Counter(image for images in sets for image in images)
    assert len(set(sets)) == 300 and sorted(uses) == list(range(1, 61))
