import pytest

from seaduct.app.console.advice import Advice

FIX = {"range": 1200, "depth": 500, "bearing": 85, "heading": 350, "starboard_probability": 0.99}


@pytest.mark.parametrize(
    ("change", "course", "words"),
    [
        ({}, None, "Turn 50° to starboard"),
        ({}, 10, "Turn 30° to starboard"),
        ({}, 50, "Hold this course"),
        ({"starboard_probability": 0.02}, 10, "Turn 70° to port"),
        ({"starboard_probability": 0.5}, 350, "Turn 50° either way"),
        ({"starboard_probability": 0.5, "bearing": 30}, 350, "Turn 20° or more"),
    ],
)
def test_a_turn_is_counted_from_the_boats_course(scenario, change, course, words):
    (said,) = Advice(scenario).on_course(FIX | change, course)
    assert words in said


def test_nothing_is_said_when_all_is_well(scenario):
    advice = Advice(scenario)
    assert advice.on_course(FIX | {"bearing": 30}) == advice.on_depth(60, FIX) == []
    assert "too shallow" in advice.on_depth(6, FIX)[0]
