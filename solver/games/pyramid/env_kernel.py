"""Pyramid's environment kernel.

An observation is a vector, laid out by the offsets below. Actions do not depend on the position, so they
equal the move codes: each pair that makes 13, each king, `draw` and `recycle`.
"""

from itertools import combinations
from typing import Any

import numpy as np

from solver.core.cards import KING, rank_of
from solver.core.env_kernel import HIDDEN, EnvKernel
from solver.core.jit.bits import find_highest_bit, find_lowest_bit
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.episodes import NEW_DEAL, NO_MOVE, add_legal_move, begin_step, finish_step, shuffle_cards
from solver.core.jit.records import Array, Record, copy_record
from solver.core.options import OptionValues
from solver.games.pyramid.engine.deal import DEAL, build_value_masks, load_deal
from solver.games.pyramid.engine.move_generation import MAX_STEPS, generate_moves, is_cleared
from solver.games.pyramid.engine.state import (
    CARDS_MASK,
    END_BIT,
    RECYCLE_UNIT,
    TALON_MASK,
    UNLIMITED_RECYCLES,
    get_cursor,
    get_waste_mask,
)
from solver.games.pyramid.rules.goals import REMOVAL_POINTS, ROW_POINTS, Goal, parse_goal
from solver.games.pyramid.rules.notation import DRAW, RECYCLE, format_removal, parse_removal
from solver.games.pyramid.rules.position import DECK, PYRAMID_SIZE, ROW_COUNT, Position
from solver.games.pyramid.rules.referee import get_card_value

_CARD_COUNT = len(DECK)

# Offsets into an observation. The pyramid comes first, from its apex.
_STOCK_OFFSET = PYRAMID_SIZE  # top card first
_WASTE_OFFSET = _STOCK_OFFSET + _CARD_COUNT - PYRAMID_SIZE  # top card first
_REMOVED_OFFSET = _WASTE_OFFSET + _CARD_COUNT - PYRAMID_SIZE  # by card: 1 if removed
_RECYCLES_OFFSET = _REMOVED_OFFSET + _CARD_COUNT  # remaining recycles, capped at UNLIMITED_RECYCLES
_GOAL_OFFSET = _RECYCLES_OFFSET + 1  # the points or cards that the goal still needs

_MAX_GOAL_REMAINING = 2**15 - 1  # the int16 limit, far above any deal's score
_NO_GOAL, _SCORE_GOAL = -2, -1  # sentinel values of `goal_rank`
_NOT_RECYCLED = -1

_POSITION = np.dtype(
    [
        ("deal", DEAL),
        ("state", "i8"),
        ("goal_remaining", "i8"),
        ("is_stock_seen", "?"),
        ("cards_at_recycle", "i8"),  # the card mask at the last recycle
    ],
    align=True,
)

_RULES = np.dtype(
    [
        ("start", _POSITION),  # the template for every new deal
        ("goal_rank", "i8"),
        ("peek", "?"),
        ("draw_action", "i2"),  # `recycle` is the next action
        # Indexed by two cards; a king is its own partner.
        ("removal_actions", "i2", (_CARD_COUNT, _CARD_COUNT)),
    ],
    align=True,
)

_GAME_STATE = np.dtype(
    [("position", _POSITION), ("successors", "i8", MAX_STEPS), ("turn_counts", "i8", MAX_STEPS)], align=True
)


class PyramidEnvKernel(EnvKernel[Position]):
    state_dtype = _GAME_STATE

    def __init__(self, rules: OptionValues, peek: bool) -> None:
        self._rule_options, self._goal = rules, parse_goal(rules)
        values = [get_card_value(card, rules["faces"]) for card in range(_CARD_COUNT)]
        removals = [
            *(
                pair
                for pair in combinations(range(_CARD_COUNT), 2)
                if values[pair[0]] + values[pair[1]] == 13
            ),
            *((card,) for card in range(_CARD_COUNT) if rank_of(card) == KING),
        ]
        self.moves = [*(format_removal(*cards) for cards in removals), DRAW, RECYCLE]
        self._codes = {move: code for code, move in enumerate(self.moves)}
        self.action_count = len(self.moves) + 1
        max_goal_remaining = min(self._goal.amount, _MAX_GOAL_REMAINING) if self._goal else 1
        self.observation_high = np.array(
            [
                *[HIDDEN + 52 * peek] * _REMOVED_OFFSET,
                *[1] * _CARD_COUNT,
                UNLIMITED_RECYCLES,
                max_goal_remaining,
            ],
            np.int16,
        )

        self._rules = np.zeros(1, _RULES)
        self._load_position(
            self._rules["start"],
            Position(tuple(range(PYRAMID_SIZE)), tuple(range(PYRAMID_SIZE, _CARD_COUNT))),
        )
        self._rules["goal_rank"] = _encode_goal(self._goal)
        self._rules["peek"], self._rules["draw_action"] = peek, len(removals)
        for action, cards in enumerate(removals):
            self._rules["removal_actions"][0, [cards[0], cards[-1]], [cards[-1], cards[0]]] = action

    def encode_move(self, move: str) -> int:
        return self._codes.get(move if move in self._codes else format_removal(*parse_removal(move)), NO_MOVE)

    def init_state(self, state: Array, position: Position) -> None:
        self._load_position(state["position"], position)

    def _load_position(self, record: Array, position: Position) -> None:
        """Fill `record`, a `_POSITION` array of length 1, from a fully known `position`."""
        deals = np.zeros(1, DEAL)
        load_deal(deals, position, self._rule_options, pruning=0)
        record["deal"], record["state"] = deals, deals["start"]
        record["goal_remaining"] = self._goal.amount - self._goal.get_progress(position) if self._goal else 0
        record["is_stock_seen"], record["cards_at_recycle"] = position.pass_number > 1, _NOT_RECYCLED

    def run(self, command: int, *arrays: Any) -> None:
        _run_command(self._rules, command, *arrays)


def _encode_goal(goal: Goal | None) -> int:
    """Return the value of the `goal_rank` field: a rank, `_SCORE_GOAL` or `_NO_GOAL`."""
    return _NO_GOAL if goal is None else _SCORE_GOAL if goal.rank is None else goal.rank


@kernel
def _run_command(
    rules_records: Array,
    command: int,
    game_states: Array,
    episodes: Array,
    slots: Array,
    choices: Array,
    observations: Array,
    masks: Array,
    reports: Array,
) -> None:
    """Apply `command` to each game in `slots`, as `solver.core.jit.episodes` specifies."""
    rules = rules_records[0]
    for row in range(len(slots)):
        game_state, episode, report = game_states[slots[row]], episodes[slots[row]], reports[row]
        position = game_state.position
        move_index = begin_step(episode, command, choices[row], report)
        if move_index == NEW_DEAL:
            _deal_new_game(rules, position, episode.seed)
        elif move_index != NO_MOVE:
            report.points = _apply_move(rules, position, game_state.successors[move_index])
        has_cleared = is_cleared(position.deal, position.state)
        has_won = has_cleared if rules.goal_rank == _NO_GOAL else position.goal_remaining <= 0
        episode.legal_count = 0
        if not (has_cleared or has_won):
            _add_legal_moves(rules, game_state, episode)
        finish_step(episode, has_won, False, masks, row, report)
        _write_observation(rules, position, observations, row)


@jit_internal
def _deal_new_game(rules: Record, position: Record, seed: int) -> None:
    """Reset `position` in place to the start of the deal `seed`."""
    copy_record(position, rules.start)
    shuffle_cards(seed, position.deal.cards, _CARD_COUNT)
    build_value_masks(position.deal)


@jit_internal
def _apply_move(rules: Record, position: Record, next_state: int) -> int:
    """Advance `position` to `next_state`, update its goal progress, and return the points earned."""
    state, position.state = position.state, next_state
    cards = (state ^ next_state) & CARDS_MASK
    if not cards:
        if get_cursor(state) == END_BIT:
            position.is_stock_seen, position.cards_at_recycle = True, next_state & CARDS_MASK
        return 0
    points = REMOVAL_POINTS
    for row in range(ROW_COUNT):
        row_mask = (2 << row) - 1 << row * (row + 1) // 2
        if cards & row_mask and not next_state & row_mask:
            points += ROW_POINTS[row]
    position.goal_remaining -= points if rules.goal_rank == _SCORE_GOAL else 0
    while cards:
        position.goal_remaining -= position.deal.cards[find_lowest_bit(cards)] % 13 == rules.goal_rank
        cards &= cards - 1
    return points


@jit_internal
def _add_legal_moves(rules: Record, game_state: Record, episode: Record) -> None:
    """Add each legal move to `episode`. A recycle with no removal since the last one is a repetition."""
    position, deal = game_state.position, game_state.position.deal
    for index in range(generate_moves(deal, game_state, position.state)):
        cards = (position.state ^ game_state.successors[index]) & CARDS_MASK
        is_recycle = not cards and get_cursor(position.state) == END_BIT
        action = rules.draw_action + is_recycle
        if cards:
            action = rules.removal_actions[
                deal.cards[find_lowest_bit(cards)], deal.cards[find_highest_bit(cards)]
            ]
        add_legal_move(
            episode,
            index,
            action,
            action,
            is_recycle and position.state & CARDS_MASK == position.cards_at_recycle,
        )


@jit_internal
def _write_observation(rules: Record, position: Record, observations: Array, row: int) -> None:
    """Encode `position` into `observations[row]`."""
    deal, state, observation = position.deal, position.state, observations[row]
    for index in range(_RECYCLES_OFFSET):
        observation[index] = index >= _REMOVED_OFFSET
    remaining_mask = state & CARDS_MASK
    while remaining_mask:
        bit = find_lowest_bit(remaining_mask)
        remaining_mask &= remaining_mask - 1
        observation[_REMOVED_OFFSET + deal.cards[bit]] = 0
        if bit < PYRAMID_SIZE:
            observation[bit] = deal.cards[bit] + 1
    index, waste = _WASTE_OFFSET, get_waste_mask(state)
    while waste:
        observation[index] = deal.cards[find_highest_bit(waste)] + 1
        index, waste = index + 1, waste ^ 1 << find_highest_bit(waste)
    index, stock = _STOCK_OFFSET, state & TALON_MASK ^ get_waste_mask(state)
    while stock:
        card = deal.cards[find_lowest_bit(stock)] + 1
        is_seen = position.is_stock_seen or (index == _STOCK_OFFSET and not deal.waste_only)
        observation[index] = card if is_seen else HIDDEN + card * rules.peek
        index, stock = index + 1, stock & stock - 1
    observation[_RECYCLES_OFFSET] = deal.max_recycles - state // RECYCLE_UNIT
    observation[_GOAL_OFFSET] = min(max(position.goal_remaining, 0), _MAX_GOAL_REMAINING)
