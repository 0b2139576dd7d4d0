"""Measure how well the ten face-up cards of a four-suit deal predict the expert's win."""

from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats

from experiments.findings.spider_rates import PLAYER_DEAL_COUNT
from experiments.support.doc_values import DocValues, read_rows
from experiments.support.harness import Harness, experiment_command
from solver.core.cards import KING, rank_of
from solver.games.spider.game import Spider


@experiment_command
def main(harness: Harness) -> None:
    played = harness.solve_cached("spider", PLAYER_DEAL_COUNT, player="expert")
    won = (played["outcome"] == "won").to_numpy()
    features = pd.DataFrame([compute_visible_features(seed) for seed in played["seed"]])
    table = pd.DataFrame(_measure_auc(str(name), values.to_numpy(), won) for name, values in features.items())
    harness.save_table("spider_hardness", table, seeds=f"0-{len(played) - 1}")


def iter_doc_values() -> DocValues:
    auc_by_feature = {row.sign: row.auc for row in read_rows("spider_hardness")}
    yield "turnovers", f"{auc_by_feature['cards that can be turned']:.0%}"
    yield "kings", f"{auc_by_feature['fewer kings']:.0%}"


def compute_visible_features(seed: int) -> dict[str, int]:
    """Return features of the deal's face-up cards, signed so that higher should be easier."""
    top_cards = [column[-1] for column in Spider().deal(seed).columns]
    rank_counts = Counter(map(rank_of, top_cards))
    return {
        "cards that can be turned": sum(
            min(rank_counts[rank], rank_counts[rank + 1]) for rank in range(KING)
        ),
        "moves in suit": sum(
            low + 1 == high and rank_of(low) < KING for low, high in permutations(top_cards, 2)
        ),
        "fewer kings": -rank_counts[KING],
        "fewer aces": -rank_counts[0],
    }


def _measure_auc(feature: str, values: np.ndarray, won: np.ndarray) -> dict[str, object]:
    """Return the ROC AUC of `values` as a predictor of `won` (0.5 is chance), and its p-value."""
    test = stats.mannwhitneyu(values[won], values[~won])
    return {"sign": feature, "auc": test.statistic / (won.sum() * (~won).sum()), "p": test.pvalue}
