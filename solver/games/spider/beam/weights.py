"""The heuristic weights and search parameters of a beam. A score is a sum of costs: lower is better.

A card's *parent* is a card of the next higher rank, and its *child* is one of the next lower rank.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from solver.core.jit.records import Array

COST_NAMES = (
    # A card on one of the next rank but another suit
    "off_suit",
    "off_suit_parent_in_stock",  # per same-suit parent that is still in the stock
    # A card out of sequence, or on a face-down card
    "misfit",
    "misfit_higher",  # its rank is not lower than that of the card beneath
    "misfit_rank",  # per four ranks above the seven
    "misfit_king",
    "misfit_ace",
    "misfit_parents_in_next_row",
    "misfit_parent_surplus",  # parents in play minus cards of its own rank
    # The card beneath a misfit
    "covered_ace",
    "covered_parent_surplus",
    "covered_children_in_next_row",
    "face_down",
    # A card at the bottom of a column
    "floor",
    "floor_rank",
    "floor_king",
    "floor_parent_surplus",
    # A column, for its first, second, third and fourth misfit
    "misfits_1",
    "misfits_2",
    "misfits_3",
    "misfits_4",
    "first_empty_column",
    "extra_empty_column",
    "finished_run",
    # The link that a card of the next row will form
    "lands_in_suit",
    "lands_off_suit",
    "lands_higher",
    "lands_in_empty_column",
    "move",
    # Solver only: see search/hidden_card_costs.py
    "column_next_king",
    "column_next_has_parent",
    "column_later_kings",
    "misfit_kings_below",
    "misfit_height",
    "misfit_frees_child",
    "misfit_frees_parent",
    "misfit_frees_same_suit",
    "misfit_dealt",
    "misfit_just_dealt",
    "misfit_parent_buried",
    "off_suit_rank",
    "off_suit_missing_ranks",
    "off_suit_parent_buried",
    "off_suit_duplicate_pending",
    "off_suit_ace",
    "covered_king",
    "covered_rank",
    "covered_missing_ranks",
    "covered_duplicate_pending",
    "lands_in_order_with_parent",
    "lands_on_next_row_parent",
    "lands_on_rank",
    "lands_on_child",
    # Solver only: see search/scarcity_costs.py
    "misfit_shortage",
    "misfit_depth",
    "misfit_parent_depth",
    "misfit_difficulty_above",
    "misfit_difficulty_below",
    "misfit_next_difficulty",
    "floor_shortage",
    "covered_shortage",
    "off_suit_parent_depth",
    "off_suit_suit_depth",
    "available_lift",  # see search/lookahead.py
)
WEIGHT_NAMES = (
    *COST_NAMES,
    "similarity_cost",  # charged per better candidate with the same misfits
    "pool_similarity_cost",
    "max_stall_eighths",  # a phase ends after this many eighths of a ply without a better score
    "width",  # in 32nds of the beam's width
    "pool_width",
    "misfit_jitter",  # see search/penalties.py
    "landing_jitter",
    # Thresholds on the best position's misfit count; 0 disables one. See search/adaptive_width.py.
    "full_width_misfits",
    "resume_misfits",
    "abort_misfits",
)
WEIGHTS = np.dtype([(name, "i4") for name in WEIGHT_NAMES])
WEIGHTS_PATH = Path(__file__).with_name("weights.json")


def build_weights(values_by_name: Mapping[str, int | list[int]], phase_count: int) -> Array:
    """Return one WEIGHTS record per phase. Each value is a scalar or a list by phase; omitted ones are 0."""
    weights = np.zeros(phase_count, WEIGHTS)
    for name, values in values_by_name.items():
        weights[name] = values
    return weights


@cache
def load_weights(set_name: str) -> Array:
    """Return the tuned weight set `set_name` from weights.json. The result is shared: copy it to modify it.

    `python -m experiments tune_beam` and `tune_heuristic` write the file.
    """
    values_by_name = json.loads(WEIGHTS_PATH.read_text(encoding="utf-8"))[set_name]
    return build_weights(values_by_name, len(values_by_name["width"]))
