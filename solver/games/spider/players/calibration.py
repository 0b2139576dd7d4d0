"""Calibration of the net's log-odds to the win probability of the expert at its default effort.

The net was trained on a faster, weaker expert that knew no hidden card, and a maximum over many estimates is
biased upwards. `python -m experiments fit_hints` fits the correction, one logistic regression per variant.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from solver.core.cards import UNKNOWN
from solver.core.jit.records import Array
from solver.games.spider.rules.deals import SPIDERETTE
from solver.games.spider.rules.position import Position

WEIGHTS_FILE = Path(__file__).with_name("calibration.json")
# By suit count: the log-odds to add before the first row of Will o' the Wisp, whose stock is longer than any
# that the net saw with seven columns. `python -m experiments spider_layout_checks --fit` prints them.
LONG_STOCK_OFFSETS = {4: -0.32, 2: -0.38, 1: -0.34}


def get_variant_key(view: Position) -> str:
    """Return the key of `view`'s variant in `WEIGHTS_FILE`."""
    return f"{len(view.columns)} columns, {view.suits} suits"


def compute_regressors(log_odds: float, leaf: Position) -> Array:
    """Return the regression inputs for `leaf`. The first is `log_odds`, clipped to [-9, 9]."""
    column_count = len(leaf.columns)
    unknown_count = sum(column.count(UNKNOWN) for column in leaf.columns)
    known_count = sum(
        down - column[:down].count(UNKNOWN) for column, down in zip(leaf.columns, leaf.down, strict=True)
    )
    row_count, known_rows = (
        len(leaf.stock) / column_count,
        (len(leaf.stock) - leaf.stock.count(UNKNOWN)) / column_count,
    )
    is_flipping = any(column[-1:] == (UNKNOWN,) for column in leaf.columns)
    known_tableau_fraction = known_count / max(known_count + unknown_count, 1)
    known_fraction = (known_count + column_count * known_rows) / max(
        known_count + unknown_count + len(leaf.stock), 1
    )
    solver_failed = not unknown_count and UNKNOWN not in leaf.stock
    log_odds, horizon = min(max(log_odds, -9), 9), (row_count / 5) ** 0.5
    base_terms = [
        log_odds,
        1,
        max(log_odds, 0),
        log_odds * horizon,
        horizon,
        unknown_count / (4 * column_count),
        is_flipping,
    ]
    knowledge_terms = [
        (known_count / (4 * column_count)) ** 0.5,
        known_tableau_fraction * horizon,
        (known_rows / 5) ** 0.5,
        known_rows / 5,
    ]
    return np.array(
        [
            *base_terms,
            *knowledge_terms,
            known_tableau_fraction * (known_rows / 5) ** 0.5,
            log_odds * known_fraction,
            solver_failed,
        ],
        float,
    )


@cache
def _load_weights() -> dict[str, list[float]]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def calibrate_log_odds(log_odds: float, leaf: Position) -> float:
    """Return the win probability of `leaf`. A variant without weights gets the plain logistic function."""
    weights = _load_weights().get(get_variant_key(leaf))
    calibrated = compute_regressors(log_odds, leaf) @ weights if weights else log_odds
    if len(leaf.columns) == len(SPIDERETTE.heights) and len(leaf.stock) > SPIDERETTE.stock_size:
        calibrated += LONG_STOCK_OFFSETS[leaf.suits]
    return float(1 / (1 + np.exp(-calibrated)))
