"""The evolution strategy shared by the two tuners, over a table of weights with one row per phase."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from solver.core.jit.records import Array
from solver.games.spider.beam.weights import WEIGHT_NAMES, WEIGHTS, WEIGHTS_PATH, load_weights

FIRST_TUNING_SEED = 10**9
_PAIRS_PER_ROUND = 200

_NOISE_SCALES = {
    "similarity_cost": 14,
    "pool_similarity_cost": 5,
    "max_stall_eighths": 4,
    "width": 3,
    "pool_width": 4,
    "move": 1,
}
_NOISE_SCALES |= {"full_width_misfits": 3, "resume_misfits": 3, "abort_misfits": 3}
_MIN_VALUES = {
    "similarity_cost": 0,
    "pool_similarity_cost": 0,
    "max_stall_eighths": 8,
    "width": 4,
    "pool_width": 4,
    "move": 0,
}
_OPTIONAL_WEIGHTS = (
    "available_lift",
    "full_width_misfits",
    "resume_misfits",
    "abort_misfits",
)  # disabled at 0, and then not tuned
_PER_CARD_SUFFIXES = ("_in_next_row", "_surplus", "_in_stock", "_rank", "_height")


def _to_weights(table: Array) -> Array:
    """Round and clamp a float `table` to WEIGHTS records."""
    min_values = [_MIN_VALUES.get(name, -1000) for name in WEIGHT_NAMES]
    return np.maximum(np.rint(table), min_values).astype(np.int32).view(WEIGHTS).ravel()


def evolve_weights(
    set_name: str,
    phase_basis: Array,
    round_count: int,
    learning_rate: float,
    compute_advantage: Callable[[Array, Array], float],
    output_path: Path,
) -> Array:
    """Tune the shipped weight set `set_name`, save it to `output_path`, and return it.

    `compute_advantage` runs two weight sets on a new case and returns the first one's advantage. Each row of
    `phase_basis` is a direction in which a weight may vary over the phases, so that phases share information.
    """
    random = np.random.default_rng(0)
    table = load_weights(set_name).view(np.int32).reshape(-1, len(WEIGHT_NAMES)).astype(float)
    noise_scales = np.array(
        [_NOISE_SCALES.get(name, 2 if name.endswith(_PER_CARD_SUFFIXES) else 5) for name in WEIGHT_NAMES]
    )
    for column in map(WEIGHT_NAMES.index, _OPTIONAL_WEIGHTS):
        noise_scales[column] *= table[:, column].any()
    for round_index in range(round_count):
        perturbations = noise_scales * (
            phase_basis.T @ random.standard_normal((_PAIRS_PER_ROUND, len(phase_basis), len(WEIGHT_NAMES)))
        )
        gains = [
            compute_advantage(_to_weights(table + perturbation), _to_weights(table - perturbation))
            for perturbation in perturbations
        ]
        table += (
            learning_rate
            * (1 - round_index / round_count)
            * np.tensordot(gains, perturbations, 1)
            / _PAIRS_PER_ROUND
        )
        if round_index % 20 == 0 or round_index == round_count - 1:
            _save_weights(set_name, _to_weights(table), output_path)
    return _to_weights(table)


def _save_weights(set_name: str, weights: Array, output_path: Path) -> None:
    """Replace the set `set_name` in `output_path`, which starts as a copy of `WEIGHTS_PATH`."""
    weight_sets = json.loads(
        (output_path if output_path.exists() else WEIGHTS_PATH).read_text(encoding="utf-8")
    )
    weight_sets[set_name] = {name: weights[name].tolist() for name in WEIGHT_NAMES}
    blocks = [
        f' "{name}": {{\n' + ",\n".join(f'  "{key}": {row}' for key, row in columns.items()) + "\n }"
        for name, columns in weight_sets.items()
    ]
    output_path.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")
