"""Plot the rates of `spider_rates` and `spider_knowledge` against the guide's claim of 8%."""

import pandas as pd

from experiments.support.doc_values import read_table
from experiments.support.harness import Harness, experiment_command
from solver.analysis.plots import plot_rates

# The human record is from plus.maths.org/content/spider-solitaire
REFERENCE_RATES = {"the guide's claim, 8%": 0.08, "best recorded person, 48.7%": 0.487}
LABELS = {
    ("greedy", "standard"): "takes the best-looking move (greedy)",
    ("tips", "effort=1"): "follows the tips, hardly planning",
    ("tips", "effort=3"): "follows the tips, planning a little",
    ("tips", "standard"): "follows the tips (tips)",
    ("expert", "standard"): "expert",
    ("expert", "knows=stock"): "expert who knows the stock",
    ("expert", "undos=1"): "expert with one undo",
    ("expert", "knows=table"): "expert who knows the face-down cards",
    ("expert", "undos=4"): "expert with four undos",
    ("solver", "standard"): "the solver",
}


@experiment_command
def main(harness: Harness) -> None:
    rates = pd.concat([read_table("spider_rates"), read_table("spider_knowledge")]).query("suits == 4")
    rates = rates.drop_duplicates(["player", "options"]).set_index(["player", "options"], drop=False)
    harness.save_figure(
        "eight_percent", plot_rates(rates.loc[list(LABELS)], list(LABELS.values()), REFERENCE_RATES)
    )
