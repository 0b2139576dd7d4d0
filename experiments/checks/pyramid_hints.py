"""Check the calibration of Pyramid's hints: play the best line, then let the expert finish the real deal."""

from random import Random

import pandas as pd

from experiments.support.doc_values import DocValues
from experiments.support.harness import Harness, experiment_command
from experiments.support.hint_trials import build_calibration_table, iter_calibration_values
from solver.core.options import parse_options, resolve_options
from solver.core.search_control import SearchControl
from solver.games.pyramid.expert import DEFAULT_EFFORT
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.players.advice import HINT_NODE_BUDGET, rank_lines

RULES = ("standard", "passes=2", "passes=3")
DEAL_COUNT = 400  # Per rule set.


@experiment_command
def main(harness: Harness) -> None:
    deal_count, node_limit = (4, 10_000) if harness.quick else (DEAL_COUNT, HINT_NODE_BUDGET // 6)
    trials = pd.DataFrame(
        [
            (rules, *trial)
            for rules in RULES
            for seed in range(deal_count)
            if (trial := _run_trial(rules, seed, node_limit))
        ],
        columns=["rules", "chance", "won"],
    )
    harness.save_table("pyramid_hints", build_calibration_table(trials), seeds=f"0-{deal_count - 1}")


def iter_doc_values() -> DocValues:
    return iter_calibration_values("pyramid_hints")


def _run_trial(rules: str, seed: int, node_limit: int) -> tuple[float, bool] | None:
    """Return (win probability, won) for a hint at a random point of the expert's first pass, or None."""
    game, hidden_count = Pyramid(parse_options(rules)), Random(seed).randint(2, 23)
    expert = game.require_expert("a trial")
    referee, options = game.referee(game.deal(seed)), resolve_options(game.players["expert"], {}, "expert")
    for move in expert.play(referee.position(), "expert", options, SearchControl()).moves:
        if referee.hidden_count <= hidden_count:
            break
        referee.play(move)
    if referee.hidden_count <= hidden_count:
        for advice in rank_lines(referee.view(), game.rules, 3, DEFAULT_EFFORT, SearchControl(), node_limit)[
            :1
        ]:
            next_position = referee.replay(advice.moves).position()
            return advice.win_probability, expert.play(
                next_position, "expert", options, SearchControl()
            ).outcome == "won"
    return None
