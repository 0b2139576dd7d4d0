import pytest

from solver.core.probability import format_probability


@pytest.mark.parametrize(
    ("probability", "trial_count", "expected"),
    [
        (0.437, 0, "44%"),
        (0.999, 0, "over 99%"),
        (1, 40, "100%"),
        (0.437, 40, "about 40%, between 25% and 65%"),
        (0.437, 300, "about 45%, between 35% and 50%"),
        (0.023, 1000, "about 2%, between 1% and 4%"),
        (40.25 / 40.5, 40, "over 90%"),
        (0.25 / 40.5, 40, "under 10%"),
        (0.25 / 1000.5, 1000, "under 1%"),
    ],
)
def test_format_probability_rounds_to_sampling_precision(probability, trial_count, expected):
    assert format_probability(probability, trial_count, with_range=True) == expected
