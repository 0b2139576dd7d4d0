"""Check the calibration of Spider's hints: the expert plays the best line, then finishes the deal."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

import pandas as pd

from experiments.support.doc_values import DocValues
from experiments.support.harness import Harness, experiment_command
from experiments.support.hint_trials import build_calibration_table, iter_calibration_values
from solver.core.options import resolve_options
from solver.core.results import Line
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.players.advice import apply_line
from solver.games.spider.players.play import Dealer
from solver.games.spider.players.turns import ExpertPlayer
from solver.games.spider.rules.position import Position

DEAL_COUNTS = {Spider(): 700, Spider({"suits": 2}): 150, Spider({"suits": 1}): 50}
DEAL_COUNTS |= {Spiderette({"suits": suits}): 300 for suits in (4, 2, 1)}
OPENING_PLAYERS = [("expert", {"effort": 1}), ("expert", {"effort": 1}), ("tips", {}), ("greedy", {})]
KNOWN_CARDS_PROBABILITY = 0.3  # The probability that some hidden cards are known in a trial.


@experiment_command
def main(harness: Harness) -> None:
    # Each variant gets a disjoint seed range. A seed has the same ranks at every suit count, so shared seeds
    # would correlate the trials, and the standard errors assume independence.
    games = [game for game, count in DEAL_COUNTS.items() for _ in range(2 if harness.quick else count)]
    trials = pd.DataFrame(
        [trial for seed, game in enumerate(games) for trial in run_trial(game, seed)],
        columns=["rules", "has_known_cards", "chance", "won"],
    )
    blind_table, known_table = (
        build_calibration_table(trials[trials["has_known_cards"] == flag]) for flag in (False, True)
    )
    known_table = known_table[known_table["hints"].str.contains("%")].assign(
        hints=lambda table: table["hints"] + " with known cards"
    )
    harness.save_table(
        "spider_hints", pd.concat([blind_table, known_table]), seeds=f"0-{len(games) - 1}; one hint a deal"
    )


def iter_doc_values() -> DocValues:
    return iter_calibration_values("spider_hints")


def sample_midgame(game: Spider, seed: int, from_start: bool = False) -> tuple[Position, Position]:
    """Return the position after a random reveal of a random opening player's game, and its view.

    If `from_start`, use the initial deal. The view may include some hidden cards.
    """
    random, referee = Random(f"{game.name} {game.suits} {seed}"), game.referee(game.deal(seed))
    if not from_start:
        player, overrides = random.choice(OPENING_PLAYERS)
        moves = game.expert.play(
            game.deal(seed), player, resolve_options(game.players[player], overrides, player), SearchControl()
        ).moves
        target_hidden_count = random.randint(
            game.referee(game.deal(seed)).replay(moves).hidden_count, referee.hidden_count
        )
        for move in moves:
            if referee.hidden_count <= max(target_hidden_count, 1):
                break
            referee.play(move)
    position, view = referee.position(), referee.view()
    if random.random() < KNOWN_CARDS_PROBABILITY:
        known_fraction, known_rows = random.choice(
            [(0, 5), (1, 0), (random.random(), 5), (random.random(), random.randint(0, 4))]
        )
        columns = tuple(
            tuple(
                card if random.random() < known_fraction else visible_card
                for card, visible_card in zip(*piles, strict=True)
            )
            for piles in zip(position.columns, view.columns, strict=True)
        )
        known_count = known_rows * len(columns)
        view = replace(view, columns=columns, stock=position.stock[:known_count] + view.stock[known_count:])
    return position, view


def play_after_line(position: Position, view: Position, line: Line) -> bool:
    """Play `line`, let the expert finish the game knowing `view`, and return whether it wins."""
    true_position, known_position = apply_line(position, view, "standard", line)
    return (
        Dealer(true_position, known_position, "standard", SearchControl())
        .play_game(ExpertPlayer(known_position, "standard").plan_turn)
        .outcome
        == "won"
    )


def run_trial(game: Spider, seed: int, from_start: bool = False) -> Iterator[tuple[str, bool, float, bool]]:
    """Yield (rules, whether hidden cards are known, predicted probability, won), if a hint exists."""
    position, view = sample_midgame(game, seed, from_start)
    for advice in game.expert.rank_lines(view, 1, SearchControl()):
        won = play_after_line(position, view, advice.moves)
        yield f"{game.name} {game.suits}", view != game.referee(position).view(), advice.win_probability, won
