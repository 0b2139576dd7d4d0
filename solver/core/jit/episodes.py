"""Episode bookkeeping shared by all environment kernels: legal moves, termination and the next deal.

A kernel takes a command and seven arrays: game states, episodes, slots, arguments, observations, masks and
reports. For each row, it runs the command on game `slots[row]` with that row's argument, and then fills the
row of the last three arrays.
"""

import numpy as np

from solver.core.jit.bits import GOLDEN_GAMMA, mix_bits, shift_right, wrapping_add
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.core.results import MOVE_CAP

# Commands, each with the meaning of its argument
STEP = 0  # an action; a finished game is left unchanged
STEP_OR_DEAL = 1  # an action; a finished game is replaced by a random deal
REPLAY = 2  # a move code, which is applied if legal, even if masked
DEAL = 3  # a seed, or RANDOM
START_FROM_TABLE = 4  # unused; the caller has set up the position

RANDOM = NO_SEED = -1
FIRST_RANDOM_SEED = 10**9

PLAYING, WON, STUCK, RESIGNED, IDLE, CAPPED = range(6)
NO_MOVE, NEW_DEAL = -1, -2

MAX_LEGAL_MOVES = 324  # in Spider, five runs of twelve can move to five empty columns in 300 ways

EPISODE = np.dtype(
    [
        ("random_state", "i8"),  # generates the seeds of random deals
        ("seed", "i8"),
        ("move_limit", "i8"),
        ("length", "i8"),
        ("ending", "i8"),
        ("legal_count", "i8"),
        # `is_repetition`: the move only restores an earlier position, and is masked
        ("legal", [("code", "i2"), ("action", "i2"), ("is_repetition", "?")], MAX_LEGAL_MOVES),
        ("played", "i2", MOVE_CAP),  # move codes
    ],
    align=True,
)

# `action` is that of the move just made, or NO_MOVE. It added `points` to the score, and 0 or 1 `wins`.
REPORT = np.dtype([("seed", "i8"), ("points", "f4"), ("wins", "f4"), ("action", "i2"), ("ending", "i2")])


@jit_internal
def begin_step(episode: Record, command: int, argument: int, report: Record) -> int:
    """Record `command` in `episode`, and return NEW_DEAL, NO_MOVE, or the index of the legal move to apply.

    An illegal or masked action ends the episode.
    """
    report.action, report.points = NO_MOVE, 0
    is_over = episode.ending != PLAYING
    if command == START_FROM_TABLE:
        episode.seed, episode.length, episode.ending = NO_SEED, 0, PLAYING
    elif command == DEAL or (command == STEP_OR_DEAL and is_over):
        if command != DEAL or argument == RANDOM:
            episode.random_state = mix_bits(episode.random_state)
            argument = FIRST_RANDOM_SEED + shift_right(episode.random_state, 2)
        episode.seed, episode.length, episode.ending = argument, 0, PLAYING
        return NEW_DEAL
    elif command == REPLAY or not is_over:
        has_action = False
        for index in range(episode.legal_count):
            move = episode.legal[index]
            has_action |= not move.is_repetition
            if (
                move.code == argument
                if command == REPLAY
                else move.action == argument and not move.is_repetition
            ):
                if episode.length < MOVE_CAP:
                    episode.played[episode.length] = move.code
                episode.length += 1
                episode.ending, report.action = PLAYING, move.action
                return index
        episode.ending = RESIGNED if has_action else STUCK
    return NO_MOVE


@jit_internal
def add_legal_move(episode: Record, index: int, code: int, action: int, is_repetition: bool) -> None:
    """Store a legal move at `index`, as the last one of the list."""
    move = episode.legal[index]
    move.code, move.action, move.is_repetition = code, action, is_repetition
    episode.legal_count = index + 1


@jit_internal
def finish_step(episode: Record, is_won: bool, is_idle: bool, masks: Array, row: int, report: Record) -> None:
    """Fill `masks[row]` and `report`, and end the episode if the move did. List the legal moves first."""
    mask = masks[row]  # sliced here, since reference counting in a kernel costs 10% of a step
    for action in range(len(mask)):
        mask[action] = False
    has_action = False
    if episode.ending != RESIGNED:
        for index in range(episode.legal_count):
            move = episode.legal[index]
            mask[move.action] = not move.is_repetition
            has_action |= not move.is_repetition
    mask[-1] = not has_action  # so that no mask is empty
    if report.action != NO_MOVE:
        if is_won or not has_action:
            episode.ending = WON if is_won else STUCK
        elif is_idle or episode.length >= episode.move_limit:
            episode.ending = IDLE if is_idle else CAPPED
    report.seed, report.ending = episode.seed, episode.ending
    report.wins = is_won and report.action != NO_MOVE


@jit_internal
def shuffle_cards(seed: int, cards: Array, count: int) -> None:
    """Shuffle the first `count` of the sorted `cards` into the order that a standard deal has for `seed`."""
    for index in range(count - 1, 0, -1):
        swap_index = np.uint64(mix_bits(seed)) % np.uint64(index + 1)
        cards[index], cards[swap_index] = cards[swap_index], cards[index]
        seed = wrapping_add(seed, GOLDEN_GAMMA)
