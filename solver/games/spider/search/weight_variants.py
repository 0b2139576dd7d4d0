"""Variants of the tuned weight sets, which give each beam of an attempt its own weights."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2s

import numpy as np

from solver.core.jit.records import Array
from solver.games.spider.beam.weights import COST_NAMES, load_weights

_ANNEALED_BEAM_COUNT = 4  # the move cost falls to 1 over this many beams
_SCALE_PERCENTS = (50, 70, 85, 100, 100, 120, 140, 200)
# A weight's scale factor is drawn from a hash of its key, which is its name unless listed here. Changing a
# key changes the search on hard deals, so a renamed weight must keep its key in this table.
_HASH_KEYS = {
    "misfit_parents_in_next_row": "misfit_places_coming",
    "misfit_parent_surplus": "misfit_places_spare",
    "covered_parent_surplus": "covered_places_spare",
    "covered_children_in_next_row": "covered_users_coming",
    "floor_parent_surplus": "floor_places_spare",
    "first_empty_column": "first_gap",
    "extra_empty_column": "further_gap",
    "lands_in_empty_column": "lands_in_gap",
    "column_next_has_parent": "column_next_has_place",
    "misfit_frees_parent": "misfit_frees_place",
    "misfit_frees_same_suit": "misfit_frees_own_suit",
    "off_suit_missing_ranks": "off_suit_lacking",
    "off_suit_duplicate_pending": "off_suit_twin_to_come",
    "covered_missing_ranks": "covered_lacking",
    "covered_duplicate_pending": "covered_twin_to_come",
    "lands_in_order_with_parent": "lands_in_order_with_place",
    "lands_on_next_row_parent": "lands_on_wanted",
    "available_lift": "lift_in_hand",
    "similarity_cost": "likeness",
}


@dataclass(frozen=True)
class WeightVariant:
    """The set `set_name` of weights.json, changed as the other fields say, in their order."""

    set_name: str
    overrides: frozendict[str, int] = frozendict()  # by weight name: the value in every phase
    stall_thirds: int = 3  # scales `max_stall_eighths`
    is_annealed: bool = False  # see `anneal_weights`
    is_perturbed: bool = False  # each cost is scaled by one of _SCALE_PERCENTS, chosen by the salt


@lru_cache(maxsize=512)
def get_beam_weights(variant: WeightVariant, salt: int, suit_count: int) -> Array:
    """Return the weights of the beam with `salt`. The result is shared: copy it to modify it."""
    weights = load_weights(variant.set_name).copy()
    for name, value in variant.overrides.items():
        weights[name] = value
    weights["max_stall_eighths"] = weights["max_stall_eighths"] * variant.stall_thirds // 3
    if variant.is_annealed:
        weights = anneal_weights(weights, salt, suit_count)
    if variant.is_perturbed:
        for name in (*COST_NAMES, "similarity_cost"):
            key = _HASH_KEYS.get(name, name)
            draw = blake2s(f"{salt} {key}".encode()).digest()[0]  # platform-independent
            weights[name] = weights[name] * _SCALE_PERCENTS[draw % len(_SCALE_PERCENTS)] // 100
    return weights


def anneal_weights(weights: Array, salt: int, suit_count: int) -> Array:
    """Return a copy of `weights` whose move cost falls, and whose beam aborts and resumes less, with `salt`.

    A high move cost gives shorter solutions and a low one more wins. Fewer suits allow a higher one.
    """
    weights = weights.copy()
    move_cost = weights["move"] * (4 // suit_count)
    weights["move"] = np.maximum(1, move_cost * (_ANNEALED_BEAM_COUNT - salt) // _ANNEALED_BEAM_COUNT)
    weights["abort_misfits"] += salt
    weights["resume_misfits"] -= salt // 2
    return weights
