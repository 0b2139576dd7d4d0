"""Tune the weights of Spider's beam.

\b
quick        on all deals, for the total time of the solver's first beams, with adaptive width
brief        on all deals, for one narrow beam that wins quickly and fairly shortly
thorough     on the deals that about two brief beams do not win, for quick wins
wide         on deals with few moves, for a tapering beam that leaves few misfits
open         on Simple Simon, for quick wins where every card lies face up
played       on positions from lost games, for the narrowest beam that wins each
played_fast  the same, without lookahead
endgame      the same, with no row left and all move types
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from time import thread_time

import click
import numpy as np

from experiments.support.played_positions import GAME, iter_played_positions
from experiments.training.tuning import FIRST_TUNING_SEED, evolve_weights
from solver.core.cards import rank_of
from solver.core.jit.records import Array
from solver.core.search_control import SearchControl
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.board import encode_position
from solver.games.spider.game import SimpleSimon, Spider
from solver.games.spider.rules.position import Position
from solver.games.spider.search.attempts import NO_LIMIT, BeamAttempt
from solver.games.spider.search.buffer_pool import BeamMemory
from solver.games.spider.search.restart_schedule import (
    DEFAULT_FLAGS,
    FIRST_WIDTH,
    LEAN_FLAGS,
    QUICK_BEAMS,
    iter_narrow_attempts,
)
from solver.games.spider.search.staged_beam import BeamPlan, run_beam
from solver.games.spider.search.weight_variants import anneal_weights

WIDTHS = {"quick": FIRST_WIDTH, "brief": FIRST_WIDTH, "thorough": 24, "wide": 200, "open": 4}
PLAYED_WIDTHS = {
    "played": 64,
    "played_fast": 80,
    "endgame": 80,
}  # the largest; each position has its own width
WIN_REWARD = 1.5  # above 1, since the deals that a narrow beam loses are costlier than average
LENGTH_WEIGHTS = {"quick": 2.5, "brief": 3, "open": 1}  # % of speed worth 1% of solution length
MAX_HARD_DEAL_LIFTS = 25  # 0.1% of all deals have at most this many, and a third of the hardest
MEAN_NODES, MEAN_LENGTH = 3300, 180  # of the quick beams
UNSOLVED_NODE_COST = 30_000  # time, in nodes, that later beams spend on a deal that the quick ones lose

Reward = Callable[[int, int, int, float], float]  # takes the results of `run_beam` and its CPU seconds


@dataclass
class SpeedReward:
    """A reward for winning and a cost for CPU time, each normalized by its running mean."""

    length_weight: float
    win_rate: float = 0.5
    mean_seconds: float = 0.002
    mean_length: float = 170
    trial_count: int = 1

    def __call__(self, length: int, node_count: int, misfit_count: int, seconds: float) -> float:
        self.trial_count += 1
        step_size = 1 / min(self.trial_count, 4000)
        self.win_rate += step_size * ((length >= 0) - self.win_rate)
        self.mean_seconds += step_size * (seconds - self.mean_seconds)
        self.mean_length += step_size * (length >= 0) * (length - self.mean_length)
        win_reward = WIN_REWARD - self.length_weight * (length / self.mean_length - 1)
        return (length >= 0) * win_reward / self.win_rate - seconds / self.mean_seconds


class StaircaseTrials:
    """Paired trials on played positions, each at a width that adapts until it wins about half the time.

    Only such trials are informative. Near that width, a win is worth a factor of about 20 in time.
    """

    WIN_REWARD = 3
    WIDTH_FACTORS = (1.5, 0.85, 0.6)  # by the number of wins in a pair
    RETRY_PROBABILITY = 0.06  # of a position whose width is out of range
    SAMPLE_COUNT = 3  # arrangements of the hidden cards for each position

    def __init__(self, set_name: str, position_count: int, max_width: int) -> None:
        self._random, self._min_width, self._max_width = Random(0), max(1, max_width // 8), max_width
        self._flags = DEFAULT_FLAGS if set_name == "endgame" else LEAN_FLAGS
        samples = (
            GAME.sample(GAME.referee(position).view(), self._random)
            for position in iter_played_positions(count(FIRST_TUNING_SEED))
            if set_name != "endgame" or not position.stock
            for _ in range(self.SAMPLE_COUNT)
        )
        self._positions = [encode_position(sample, "standard") for sample in islice(samples, position_count)]
        self._widths = [math.sqrt(self._min_width * max_width)] * position_count
        self._memory = BeamMemory()

    def compute_advantage(self, first: Array, second: Array) -> float:
        """Run both weight sets on one random position, and return half the first one's extra reward."""
        while True:
            index = self._random.randrange(len(self._widths))
            width = min(max(self._widths[index], self._min_width), self._max_width)
            is_in_range = width == self._widths[index]
            if is_in_range or self._random.random() < self.RETRY_PROBABILITY:
                break
        salt, rewards, win_count = self._random.randrange(1, 2**20), [], 0
        for weights in (first, second):
            plan = BeamPlan(weights, int(width), self._flags, salt)
            beam, control = self._memory.get_buffers(plan), SearchControl().array
            (workspace := self._memory.workspace).penalties.fill(0)
            start_time = thread_time()
            length, _, _ = run_beam(*self._positions[index], plan, NO_LIMIT, beam, control, workspace)
            log_seconds = math.log(max(thread_time() - start_time, 1e-6))
            rewards.append(self.WIN_REWARD * (length >= 0) - is_in_range * log_seconds)
            win_count += length >= 0
        self._widths[index] = width * self.WIDTH_FACTORS[win_count]
        return (rewards[0] - rewards[1]) / 2


def compute_misfit_reward(length: int, node_count: int, misfit_count: int, seconds: float) -> float:
    """Return a reward that also credits few remaining misfits, since the hardest deals are rarely won."""
    return ((18 - 0.03 * length if length >= 0 else -misfit_count) - 0.0004 * node_count) / 10


def build_quick_attempt(weights: Array) -> BeamAttempt:
    """Return the first attempt for a long four-suit game, with `weights` in place of the set `quick`."""
    plans = QUICK_BEAMS.iter_plans(4, 0)
    return BeamAttempt(tuple(plan._replace(weights=anneal_weights(weights, plan.salt, 4)) for plan in plans))


def compute_schedule_reward(deal: tuple[Array, Array], weights: Array) -> float:
    """Return the reward for the whole quick attempt. Nodes are a deterministic proxy for time."""
    result = build_quick_attempt(weights).run(*deal, NO_LIMIT, SearchControl())
    if result.solution is None:
        return -(result.node_count + UNSOLVED_NODE_COST) / MEAN_NODES
    return -result.node_count / MEAN_NODES - LENGTH_WEIGHTS["quick"] * (
        len(result.solution) / MEAN_LENGTH - 1
    )


def count_greedy_lifts(deal: Position) -> int:
    """Count the greedy lifts in `deal`, if each lifted card is discarded and uses up its destination."""
    columns, lift_count = [[rank_of(card) for card in cards] for cards in deal.columns], 0
    for start in range(0, len(deal.stock) + 1, len(columns)):
        top_ranks = [ranks[-1] for ranks in columns]
        while liftable := next((ranks for ranks in columns if ranks[-1] + 1 in top_ranks), None):
            top_ranks.remove(liftable.pop() + 1)
            if not liftable:
                return deal.ranks * len(deal.pack)
            top_ranks.append(liftable[-1])
            lift_count += 1
        for ranks, card in zip(columns, deal.stock[start:], strict=False):
            ranks.append(rank_of(card))
    return lift_count


def is_unsolved_after(deal: Position, budget: int) -> bool:
    """Return whether the narrow beams fail to win `deal` within `budget` nodes."""
    decks, boards = encode_position(deal, "standard")
    for beam_attempt in iter_narrow_attempts(0):
        result = beam_attempt.run(decks, boards, budget, SearchControl())
        budget -= result.node_count
        if result.solution is not None or budget <= 0:
            break
    return result.solution is None


def iter_tuning_deals(set_name: str, deal_count: int) -> Iterator[Position]:
    """Return endless deals for `set_name`. The sets for hard deals cycle through `deal_count` of them."""
    deals = map((SimpleSimon() if set_name == "open" else Spider()).deal, count(FIRST_TUNING_SEED))
    if set_name == "thorough":
        return cycle(islice((deal for deal in deals if is_unsolved_after(deal, 4500)), deal_count))
    if set_name == "wide":
        constrained = (deal for deal in deals if count_greedy_lifts(deal) <= MAX_HARD_DEAL_LIFTS)
        return cycle(islice((deal for deal in constrained if is_unsolved_after(deal, 60_000)), deal_count))
    return deals


def build_phase_basis(phase_count: int) -> Array:
    """Return the basis functions, one per row, along which a weight may vary over the phases."""
    phase = np.arange(phase_count)
    closing, free = phase % 2 == 1, (phase % 2 == 0) & (phase > 0)
    slope = (phase - phase_count / 2) / (phase_count / 2 - 1) * (phase > 0)
    return np.array(
        [np.full(phase_count, 0.5), phase == 0, *(0.7 * np.array([closing, free, slope, slope * free]))]
    )


@click.command(help=__doc__)
@click.argument("search", type=click.Choice([*WIDTHS, *PLAYED_WIDTHS]))
@click.option("--rounds", default=400, help="Of 200 trials each.")
@click.option("--deals", default=2000, help="How many hard deals the trials go through.")
@click.option("--width", type=int, help="[default: by the set of weights]")
@click.option("--rate", default=0.6)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A weights.json to write.")
def main(search: str, rounds: int, deals: int, width: int | None, rate: float, out: Path) -> None:
    is_unsolved_after(Spider().deal(FIRST_TUNING_SEED), 1)  # compile the kernels before timing
    compute_advantage: Callable[[Array, Array], float]
    if search in PLAYED_WIDTHS:
        compute_advantage = StaircaseTrials(search, deals, width or PLAYED_WIDTHS[search]).compute_advantage
    else:
        compute_advantage = create_deal_trials(search, deals, width or WIDTHS[search])
    evolve_weights(search, build_phase_basis(len(load_weights(search))), rounds, rate, compute_advantage, out)


def create_deal_trials(search: str, deal_count: int, width: int) -> Callable[[Array, Array], float]:
    """Return a function that compares two weight sets on the next fresh deal for the set `search`."""
    style = LEAN_FLAGS if search == "open" else DEFAULT_FLAGS
    plan = BeamPlan(load_weights(search), width, style, is_tapering=search == "wide")
    reward: Reward = compute_misfit_reward if search == "wide" else SpeedReward(LENGTH_WEIGHTS.get(search, 0))
    memory = BeamMemory()
    beam, control, workspace = memory.get_buffers(plan), SearchControl().array, memory.workspace
    pending_deals = iter_tuning_deals(search, deal_count)

    def run_trial(deal: tuple[Array, Array], weights: Array) -> float:
        if search == "quick":
            return compute_schedule_reward(deal, weights)
        start_time = thread_time()
        result = run_beam(*deal, plan._replace(weights=weights), NO_LIMIT, beam, control, workspace)
        return reward(*result, thread_time() - start_time)

    def compute_advantage(first: Array, second: Array) -> float:
        deal = encode_position(next(pending_deals), "standard")
        return (run_trial(deal, first) - run_trial(deal, second)) / 2

    return compute_advantage
