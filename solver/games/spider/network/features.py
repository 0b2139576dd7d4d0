"""Feature extraction for the value network. Each feature is an index into an embedding table.

There is one feature group per column, rank and suit, plus a set of global features. No feature identifies a
suit or a column, so the net is invariant under their permutations. Terms:

- pile: a maximal sequence of face-up cards that descend by one rank, in any suits. Pile 0 is the top one.
- base, tip: the highest and lowest card of a pile.
- head, tail: the highest and lowest card of a same-suit run.
- target: a card that a base or head can stack on.
"""

from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from solver.core.jit.bits import count_bits, to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Record
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, MAX_CARDS, MAX_COLUMNS, RANK_MASK, UNSEEN
from solver.games.spider.engine.moves import count_remaining_deals

STAGE_COUNT = 12  # stage = 2 * remaining deals + whether a card is about to be revealed
_MAX_PILES = 6  # Deeper piles are only counted.

GROUP_SHAPES = (
    # Per column
    (STAGE_COUNT, 4),
    (8, 8),
    (16, 3),
    (8, 4),
    (3, 5, 4),
    (4, 4, 3),
    # Per pile
    (4, 3, 13),
    (4, 4, 3, 4),
    (3, 7, 2),
    (3, 13, 2),
    # Per rank
    (13, 3),
    (3, 3, 3, 3),
    (3, 4, 3, 3),
    (9, 9),
    (STAGE_COUNT, 3, 3),
    (3, 3, 3, 2),
    # Per suit
    (7, 7),
    (7, 7, 2),
    (13, 4),
    (13, 4),
    (6, 4),
    (STAGE_COUNT, 7),
    # Per column and pile: relations to other cards
    (6, 2),
    (3, 5, 2),
    (3, 7, 3),
    (3, 4, 3),
    (4, 5, 2, 2),
    # Per rank, and per pile or run that is a target for that rank or needs one
    (6, 6),
    (5, 5, 2),
    (4, 5, 3),
    (4, 4, 3),
    (3, 4, 4, 2),
    (3, 4, 2),
    # Per suit, and per run of that suit
    (6, 4),
    (8, 8),
    (7, 7, 2),
    (7, 4),
    (13, 3),
    (7, 5),
)
(
    _COLUMN_STAGE,
    _COLUMN_SHAPE,
    _COLUMN_TOP,
    _COLUMN_SUIT_CHANGES,
    _COLUMN_CLEARING,
    _COLUMN_MOVED_PILES,
    _PILE_BASE,
    _PILE_MOBILITY,
    _PILE_HIDDEN_TARGETS,
    _PILE_TOP,
    _RANK_IDENTITY,
    _RANK_TARGETS,
    _RANK_BASES,
    _RANK_HIDDEN_TARGETS,
    _RANK_STAGE,
    _RANK_SIMULATED,
    _SUIT_MISSING,
    _SUIT_NEAR,
    _SUIT_LINKS,
    _SUIT_LONGEST,
    _SUIT_JOINS,
    _SUIT_STAGE,
    _COLUMN_VARIANT,
    _COLUMN_LANDING,
    _PILE_LENGTH,
    _PILE_PARENT,
    _PILE_OBSTRUCTION,
    _RANK_VARIANT,
    _RANK_HIDDEN,
    _RANK_TARGET_PILE,
    _RANK_SOURCE_PILE,
    _RANK_MOVE_GAIN,
    _RANK_JOIN,
    _SUIT_VARIANT,
    _SUIT_ACCESS,
    _SUIT_DUPLICATES,
    _SUIT_AVAILABILITY,
    _SUIT_KING,
    _SUIT_RUN,
    GROUP_FEATURE_COUNT,
) = accumulate(map(prod, GROUP_SHAPES), initial=0)

GLOBAL_SHAPES = (
    (STAGE_COUNT, 5),
    (6, 6),
    (3, 6),
    (16,),
    (5, 4, 2),
    (11, 3),
    (11, 2),
    (12, 2),
    (16, 6),
    (12, 6),
    (5, 6),
)
(
    _GLOBAL_STAGE,
    _GLOBAL_VARIANT,
    _GLOBAL_DEALING,
    _GLOBAL_HIDDEN,
    _GLOBAL_SIMULATED,
    _GLOBAL_OUTS,
    _GLOBAL_RANKS,
    _GLOBAL_CARDS,
    _GLOBAL_PILES,
    _GLOBAL_SUIT_CHANGES,
    _GLOBAL_RUNS,
    GLOBAL_FEATURE_COUNT,
) = accumulate(map(prod, GLOBAL_SHAPES), initial=0)
ACTIVE_GLOBAL_COUNT = len(GLOBAL_SHAPES)

# Rows of `by_rank`: card counts. The suffix is the pile index; `BOTTOM` bases are first in their column.
(
    _TIPS_0,
    _TIPS_1,
    _TIPS_DEEP,
    _BASES_0,
    _BASES_DEEP,
    _BASES_BOTTOM,
    _OFF_SUIT,
    _SIMULATED_TIPS,
    _SIMULATED_BASES,
) = range(9)
# Rows of `by_suit`: rank bitmasks, except `_LONGEST` and `_KING_RUN`, which are integers.
_IN_PILE_0, _IN_PILE_1, _IN_DEEP_PILE, _HEADS, _TAILS, _LINKED, _LONGEST = range(7)
_DUPLICATES, _DUPLICATE_LINKS, _ON_TOP, _ACCESS_2, _ACCESS_3, _KING_RUN = range(7, 13)

FIRST_RANK_GROUP = MAX_COLUMNS
FIRST_SUIT_GROUP = FIRST_RANK_GROUP + 13
GROUP_COUNT = FIRST_SUIT_GROUP + 4
_GROUP_CAPACITY = 64
_LENGTH_CLASS = np.array([0, 1, 2, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6], np.int8)  # By card count minus 1.

_FIELDS = np.dtype(
    [
        ("active", "u2", (GROUP_COUNT, _GROUP_CAPACITY)),
        ("by_rank", "i1", (9, 16)),
        ("by_suit", "i2", (13, 4)),
        ("hidden_by_value", "u1", 64),  # Counts of the cards that are face down or in the stock.
        ("hidden_by_rank", "u1", 16),
        ("run_offsets", "i1", MAX_COLUMNS + 1),  # By column: its first index in `run_head` and `run_tail`.
        ("run_head", "u1", MAX_CARDS),  # A card value.
        ("run_tail", "u1", MAX_CARDS),  # A rank.
        ("pile_counts", "i1", MAX_COLUMNS),
        ("moved_piles", "i1", MAX_COLUMNS),  # By column: the piles that `_simulate_pile_moves` removed.
        ("on_floor", "i1", MAX_COLUMNS),  # Whether `_simulate_pile_moves` treats the column as clearable.
        ("base", "i1", (MAX_COLUMNS, _MAX_PILES + 1)),
        ("tip", "i1", (MAX_COLUMNS, _MAX_PILES + 1)),
        (
            "change_masks",
            "i2",
            (MAX_COLUMNS, _MAX_PILES + 1),
        ),  # By pile: mask of its inner runs' target ranks.
        ("stage", "i2"),
        ("variant", "i2"),
        ("active_counts", "u2", GROUP_COUNT),
        ("active_global", "u2", ACTIVE_GLOBAL_COUNT),
    ],
    align=True,
)
# `active_words` aliases `active` as 64-bit words of four features, for hashing.
_LAYOUT: Any = dict(_FIELDS.fields or {})
_LAYOUT["active_words"] = np.dtype(("i8", (GROUP_COUNT, _GROUP_CAPACITY // 4))), 0
FEATURES = np.dtype(_LAYOUT)


@jit_internal
def extract_features(deck: Record, board: Record, features: Record) -> None:
    """Write the active features of the position into the `FEATURES` record `features`."""
    for row in range(9):
        for rank in range(16):
            features.by_rank[row, rank] = 0
    for row in range(13):
        for suit in range(4):
            features.by_suit[row, suit] = 0
    top_ranks = face_down_count = pile_count = 0
    for column in range(deck.column_count):
        top_ranks |= 1 << (deck.value[board.top[column]] & RANK_MASK)
        _scan_column(deck, board, column, features)
        face_down_count += board.misfit_counts[column] - max(features.pile_counts[column] - 1, 0)
        pile_count += features.pile_counts[column]
    is_flipping = top_ranks >> (UNSEEN & RANK_MASK) & 1
    deal_count, empty_count = min(count_remaining_deals(deck, board), 5), board.empty_column_count
    features.stage = deal_count * 2 + is_flipping
    features.variant = (deck.suit_count >> 1) + 3 * (deck.column_count < MAX_COLUMNS)
    _count_hidden_cards(deck, board, face_down_count + is_flipping, features)

    simulated_flips, simulated_empty_count = _simulate_pile_moves(deck, board, top_ranks, features)
    outs = hidden_count = 0
    for rank in range(13):
        _add_rank_features(rank, features)
        base_count = features.by_rank[_BASES_0, rank - 1] + features.by_rank[_BASES_BOTTOM, rank - 1]
        outs += features.hidden_by_rank[rank] * (features.by_rank[_TIPS_0, rank + 1] + base_count > 0)
        hidden_count += to_int64(features.hidden_by_rank[rank])
    for suit in range(4):
        features.active_counts[FIRST_SUIT_GROUP + suit] = 0
    for column in range(deck.column_count):
        _add_column_features(deck, board, column, top_ranks, features)
    for suit in range(4):
        _add_suit_features(board, suit, features)

    active = features.active_global
    active[0] = _GLOBAL_STAGE + features.stage * 5 + min(empty_count, 4)
    active[1] = _GLOBAL_VARIANT + features.variant * 6 + deal_count
    active[2] = _GLOBAL_DEALING + deck.dealing * 6 + deal_count
    active[3] = _GLOBAL_HIDDEN + min((face_down_count + 2) // 3, 15)
    active[4] = (
        _GLOBAL_SIMULATED + (min(simulated_flips, 4) * 4 + min(simulated_empty_count, 3)) * 2 + is_flipping
    )
    active[5] = _GLOBAL_OUTS + outs * 10 // max(hidden_count, 1) * 3 + is_flipping * (1 + (empty_count > 0))
    active[6] = _GLOBAL_RANKS + count_bits(top_ranks & 0x1FFF) * 2 + is_flipping
    active[7] = (
        _GLOBAL_CARDS
        + min((board.stock_index - board.finished_run_count * deck.rank_count) // 8, 11) * 2
        + (deal_count > 0)
    )
    active[8] = _GLOBAL_PILES + min(pile_count // 3, 15) * 6 + deal_count
    active[9] = (
        _GLOBAL_SUIT_CHANGES
        + min((features.run_offsets[deck.column_count] - pile_count) // 2, 11) * 6
        + deal_count
    )
    active[10] = (
        _GLOBAL_RUNS
        + min(max(8 - deck.card_count // deck.rank_count + board.finished_run_count, 0), 4) * 6
        + deal_count
    )


@jit_internal
def _count_hidden_cards(deck: Record, board: Record, hidden_in_tableau: int, features: Record) -> None:
    """Count the face-down and stock cards by value and by rank.

    Known hidden cards are counted like unknown ones, because the net was trained with none known.
    """
    unknown_count = 0
    for value in range(64):
        features.hidden_by_value[value] = deck.unseen_counts[value]
    for rank in range(16):
        features.hidden_by_rank[rank] = deck.unseen_rank_counts[rank]
        unknown_count += to_int64(deck.unseen_rank_counts[rank])
    if unknown_count >= hidden_in_tableau + deck.card_count - board.stock_index:
        return
    for card in range(deck.card_count):
        hidden_card = board.under[card] - FACE_DOWN if card < board.stock_index else card
        if hidden_card >= 0 and deck.value[hidden_card] != UNSEEN:
            features.hidden_by_value[deck.value[hidden_card]] += 1
            features.hidden_by_rank[deck.value[hidden_card] & RANK_MASK] += 1


@jit_internal
def _scan_column(deck: Record, board: Record, column: int, features: Record) -> None:
    """Record the runs and piles of `column`'s face-up cards in `features`, from the top card down."""
    card, pile_count, run_count, masks = (
        board.top[column],
        0,
        to_int64(features.run_offsets[column]),
        features.by_suit,
    )
    value = deck.value[card]
    if value < UNSEEN:
        masks[_ON_TOP, value >> 4] |= 1 << (value & RANK_MASK)
    while value < UNSEEN:
        pile, change_mask = min(pile_count, _MAX_PILES), 0
        features.tip[column, pile] = value & RANK_MASK
        features.by_rank[_TIPS_0 + min(pile_count, 2), value & RANK_MASK] += 1
        while True:
            suit, tail = value >> 4, value & RANK_MASK
            card = board.under[card]
            while deck.value[card] == value + 1:
                value = deck.value[card]
                card = board.under[card]
            head = value & RANK_MASK
            features.run_head[run_count], features.run_tail[run_count] = value, tail
            run_count += 1
            rank_mask, link_mask = (2 << head) - (1 << tail), (1 << head) - (1 << tail)
            masks[_DUPLICATES, suit] |= rank_mask & (
                masks[_IN_PILE_0, suit] | masks[_IN_PILE_1, suit] | masks[_IN_DEEP_PILE, suit]
            )
            masks[_DUPLICATE_LINKS, suit] |= link_mask & masks[_LINKED, suit]
            masks[_IN_PILE_0 + min(pile_count, 2), suit] |= rank_mask
            masks[_LINKED, suit] |= link_mask
            masks[_HEADS, suit] |= (pile_count == 0) << head
            masks[_TAILS, suit] |= (pile_count == 0) << tail
            masks[_LONGEST, suit] = max(masks[_LONGEST, suit], head - tail)
            value = deck.value[card]
            if value & RANK_MASK != head + 1:
                break
            change_mask |= 2 << head
            features.by_rank[_OFF_SUIT, head] += 1
        features.base[column, pile], features.change_masks[column, pile] = head, change_mask
        features.by_rank[
            _BASES_BOTTOM if card == FLOOR else _BASES_DEEP if pile_count else _BASES_0, head
        ] += 1
        pile_count += 1
    features.pile_counts[column], features.run_offsets[column + 1] = pile_count, run_count
    features.on_floor[column] = card == FLOOR or (card < FACE_DOWN and board.under[card] == FLOOR)


@jit_internal
def _simulate_pile_moves(deck: Record, board: Record, top_ranks: int, features: Record) -> tuple[int, int]:
    """Approximate the available moves by repeatedly removing each top pile that has a target.

    `top_ranks` is the bitmask of the top cards' ranks. Return the resulting number of revealed cards and of
    empty columns.
    """
    target_counts = features.by_rank[_SIMULATED_TIPS]
    for rank in range(16):
        target_counts[rank] = features.by_rank[_TIPS_0, rank]
    for column in range(deck.column_count):
        features.moved_piles[column] = 0
    flip_count, empty_count, has_moved = 0, to_int64(board.empty_column_count), True
    while has_moved:
        has_moved = False
        for column in range(deck.column_count):
            pile, pile_count = features.moved_piles[column], features.pile_counts[column]
            target_rank = features.base[column, pile] + 1
            if target_counts[target_rank] == 0 or pile == min(pile_count, _MAX_PILES):
                continue
            if count_bits(features.change_masks[column, pile] & ~top_ranks) >> empty_count:
                continue
            target_counts[target_rank] -= 1
            features.moved_piles[column] += 1
            has_moved = True
            if pile + 1 < pile_count:
                target_counts[features.tip[column, pile + 1]] += 1
                top_ranks |= 1 << features.tip[column, pile + 1]
            else:
                empty_count += features.on_floor[column]
                flip_count += 1 - features.on_floor[column]
    for column in range(deck.column_count):
        pile = features.moved_piles[column]
        features.by_rank[_SIMULATED_BASES, features.base[column, pile]] += pile < features.pile_counts[column]
    return flip_count, empty_count


@jit_internal
def _add_feature(features: Record, group: int, feature: int) -> None:
    """Append `feature` to `group`'s active list. Features beyond the group's capacity are dropped."""
    count = features.active_counts[group]
    features.active[group, count] = feature
    features.active_counts[group] = min(count + 1, _GROUP_CAPACITY - 1)


@jit_internal
def _has_fitting_base(features: Record, rank: int) -> bool:
    """Return whether the base of a top pile or a bottom pile can stack on `rank`."""
    return features.by_rank[_BASES_0, rank - 1] + features.by_rank[_BASES_BOTTOM, rank - 1] > 0


@jit_internal
def _get_parent_access(features: Record, value: int) -> int:
    """Return the accessibility of the next higher card in the suit of `value`.

    The levels are 3 for a top card, 2 for a run tail in pile 0, 1 elsewhere in pile 0 or 1, and 0 otherwise.
    """
    masks, suit, parent = features.by_suit, value >> 4, (value & RANK_MASK) + 1
    shallow_mask = masks[_IN_PILE_0, suit] | masks[_IN_PILE_1, suit]
    return (
        (shallow_mask >> parent & 1)
        + (masks[_TAILS, suit] >> parent & 1)
        + (masks[_ON_TOP, suit] >> parent & 1)
    )


@jit_internal
def _add_column_features(deck: Record, board: Record, column: int, top_ranks: int, features: Record) -> None:
    """Write `column`'s feature group, and append its piles and runs to the rank and suit groups."""
    pile_count, empty_count, active = (
        features.pile_counts[column],
        min(board.empty_column_count, 3),
        features.active[column],
    )
    face_down_count = board.misfit_counts[column] - max(pile_count - 1, 0)
    bottom_support = 2 if features.on_floor[column] else 1
    blocked_count = max_stuck_runs = total_changes = 0
    obstruction = 0  # The difficulty of moving the piles above the current one.
    count, first_run = 8, to_int64(features.run_offsets[column])
    for pile in range(min(pile_count, _MAX_PILES)):
        base, tip, change_mask = (
            features.base[column, pile],
            features.tip[column, pile],
            features.change_masks[column, pile],
        )
        depth, depth_class, support = (
            min(pile, 3),
            min(pile, 2),
            bottom_support if pile == pile_count - 1 else 0,
        )
        target_rank, change_count = base + 1, count_bits(change_mask)
        target_access = (
            3
            if top_ranks >> target_rank & 1
            else 2
            if features.by_rank[_TIPS_1, target_rank]
            else min(features.by_rank[_TIPS_DEEP, target_rank], 1)
        )
        stuck_runs = count_bits(change_mask & ~top_ranks)
        for run_index in range(first_run, first_run + change_count + 1):
            _add_run_features(
                run_index,
                0
                if run_index == features.run_offsets[column]
                else 1
                if pile == 0
                else min(2 + (obstruction + 1) // 2, 4),
                features,
            )
        for run_index in range(first_run, first_run + change_count):
            head = features.run_head[run_index]
            has_target = top_ranks >> (head & RANK_MASK) + 1 & 1
            _add_feature(
                features,
                FIRST_RANK_GROUP + (head & RANK_MASK),
                _RANK_JOIN + (depth_class * 4 + _get_parent_access(features, head)) * 2 + has_target,
            )
        first_run += change_count + 1
        head, change_count = features.run_head[first_run - 1], min(change_count, 3)
        covered_rank = features.tip[column, pile + 1] if pile + 1 < pile_count else RANK_MASK
        active[count] = _PILE_BASE + (depth * 3 + support) * 13 + base
        active[count + 1] = (
            _PILE_MOBILITY + ((depth * 4 + change_count) * 3 + min(stuck_runs, 2)) * 4 + target_access
        )
        active[count + 2] = (
            _PILE_HIDDEN_TARGETS
            + (depth_class * 7 + min(to_int64(features.hidden_by_rank[target_rank]), 6)) * 2
            + (target_access == 3)
        )
        active[count + 3] = _PILE_TOP + (depth_class * 13 + tip) * 2 + _has_fitting_base(features, tip)
        active[count + 4] = (
            _PILE_LENGTH + (depth_class * 7 + _LENGTH_CLASS[base - tip]) * 3 + min(change_count, 2)
        )
        active[count + 5] = (
            _PILE_PARENT
            + (depth_class * 4 + _get_parent_access(features, head)) * 3
            + min(to_int64(features.hidden_by_value[head + 1]), 2)
        )
        active[count + 6] = (
            _PILE_OBSTRUCTION
            + ((depth * 5 + min(obstruction, 4)) * 2 + (pile < features.moved_piles[column])) * 2
            + (covered_rank < base)
        )
        count += 7
        if tip:
            _add_feature(
                features,
                FIRST_RANK_GROUP + tip - 1,
                _RANK_TARGET_PILE
                + (depth * 5 + min(obstruction, 4)) * 3
                + min(pile_count - pile - 1 + face_down_count, 2),
            )
        _add_feature(
            features,
            FIRST_RANK_GROUP + base,
            _RANK_SOURCE_PILE + (depth * 4 + min(obstruction, 3)) * 3 + min(change_count, 2),
        )
        exposes_target = support == 0 and _has_fitting_base(features, covered_rank)
        _add_feature(
            features,
            FIRST_RANK_GROUP + base,
            _RANK_MOVE_GAIN
            + ((depth_class * 4 + min(pile_count - pile - 1, 3)) * 4 + min(face_down_count, 3)) * 2
            + exposes_target,
        )
        blocked_count += target_access < 3
        obstruction += (target_access < 3) + (target_access == 0) + (base == 12) + stuck_runs
        max_stuck_runs = max(max_stuck_runs, stuck_runs)
        total_changes += count_bits(change_mask)
    value, moved_count = deck.value[board.top[column]], features.moved_piles[column]
    top_rank = value & RANK_MASK
    active[0] = _COLUMN_STAGE + features.stage * 4 + empty_count
    active[1] = _COLUMN_SHAPE + min(face_down_count, 7) * 8 + min(pile_count, 7)
    active[2] = _COLUMN_TOP + top_rank * 3 + min(max(features.by_rank[_TIPS_0, top_rank] - 1, 0), 2)
    active[3] = _COLUMN_SUIT_CHANGES + min(total_changes, 7) * 4 + min(pile_count, 3)
    active[4] = (
        _COLUMN_CLEARING + (min(face_down_count, 2) * 5 + min(blocked_count, 4)) * 4 + min(max_stuck_runs, 3)
    )
    active[5] = (
        _COLUMN_MOVED_PILES
        + (min(pile_count - moved_count, 3) * 4 + min(moved_count, 3)) * 3
        + min(face_down_count, 2)
    )
    active[6] = _COLUMN_VARIANT + features.variant * 2 + (features.stage & 1)
    in_suit = in_order = 0  # The hidden cards that could stack on the top card, bucketed.
    if 0 < top_rank < 13:
        in_suit, in_order = (
            min(to_int64(features.hidden_by_value[value - 1]), 2),
            min((features.hidden_by_rank[top_rank - 1] + 1) // 2, 4),
        )
    active[7] = _COLUMN_LANDING + (in_suit * 5 + in_order) * 2 + (features.stage & 1)
    features.active_counts[column] = count


@jit_internal
def _add_run_features(run_index: int, access: int, features: Record) -> None:
    """Add run `run_index` to its suit's masks and feature group.

    `access` is 0 for a top run, 1 elsewhere in pile 0, and 2 to 4 for increasingly obstructed deeper piles.
    """
    masks, suit = features.by_suit, features.run_head[run_index] >> 4
    head, tail = features.run_head[run_index] & RANK_MASK, to_int64(features.run_tail[run_index])
    rank_mask = (2 << head) - (1 << tail)
    masks[_ACCESS_2, suit] |= rank_mask * (access <= 2)
    masks[_ACCESS_3, suit] |= rank_mask * (access <= 3)
    if head == 12:
        masks[_KING_RUN, suit] = max(masks[_KING_RUN, suit], (head - tail) * 3 + 2 - access // 2)
    if head > tail:
        _add_feature(features, FIRST_SUIT_GROUP + suit, _SUIT_RUN + _LENGTH_CLASS[head - tail] * 5 + access)


@jit_internal
def _add_rank_features(rank: int, features: Record) -> None:
    """Write `rank`'s feature group, which compares its pile bases with the targets one rank higher."""
    counts, active = features.by_rank, features.active[FIRST_RANK_GROUP + rank]
    top_targets, shallow_targets, deep_targets = (
        counts[_TIPS_0, rank + 1],
        counts[_TIPS_1, rank + 1],
        counts[_TIPS_DEEP, rank + 1],
    )
    top_bases, deep_bases, bottom_bases = (
        counts[_BASES_0, rank],
        counts[_BASES_DEEP, rank],
        counts[_BASES_BOTTOM, rank],
    )
    target_deficit = min(
        max(top_bases + deep_bases + bottom_bases - top_targets - shallow_targets - deep_targets + 4, 0), 8
    )
    off_suit, top_target_class = min(counts[_OFF_SUIT, rank], 2), min(top_targets, 2)
    hidden_count, hidden_targets = (
        to_int64(features.hidden_by_rank[rank]),
        to_int64(features.hidden_by_rank[rank + 1]),
    )
    hidden_class, is_flipping = min(hidden_count // 3, 2), features.stage & 1
    active[0] = _RANK_IDENTITY + rank * 3 + min(top_bases + deep_bases, 2)
    active[1] = (
        _RANK_TARGETS
        + ((top_target_class * 3 + min(shallow_targets, 2)) * 3 + min(deep_targets, 2)) * 3
        + hidden_class
    )
    active[2] = (
        _RANK_BASES
        + ((min(top_bases, 2) * 4 + min(deep_bases, 3)) * 3 + min(bottom_bases, 2)) * 3
        + top_target_class
    )
    active[3] = _RANK_HIDDEN_TARGETS + min(hidden_targets, 8) * 9 + target_deficit
    active[4] = _RANK_STAGE + (features.stage * 3 + off_suit) * 3 + hidden_class
    # If a card of this rank were revealed: its targets, and the bases that could stack on it.
    target_count, base_count = (
        min(counts[_SIMULATED_TIPS, rank + 1], 2),
        min(counts[_SIMULATED_BASES, rank - 1], 2),
    )
    active[5] = _RANK_SIMULATED + ((target_count * 3 + base_count) * 3 + hidden_class) * 2 + is_flipping
    active[6] = _RANK_VARIANT + features.variant * 6 + (features.stage >> 1)
    active[7] = (
        _RANK_HIDDEN
        + (min(hidden_count, 4) * 5 + min(max(hidden_count - hidden_targets + 2, 0), 4)) * 2
        + is_flipping
    )
    features.active_counts[FIRST_RANK_GROUP + rank] = 8


@jit_internal
def _add_suit_features(board: Record, suit: int, features: Record) -> None:
    """Append the features that measure how close a run of `suit` is to being finished."""
    masks, group, empty_count = features.by_suit, FIRST_SUIT_GROUP + suit, min(board.empty_column_count, 3)
    top_mask = masks[_IN_PILE_0, suit]
    shallow_mask = top_mask | masks[_IN_PILE_1, suit]
    face_up_mask = shallow_mask | masks[_IN_DEEP_PILE, suit]
    missing = min(13 - count_bits(face_up_mask), 6)
    missing_top, missing_shallow = min(13 - count_bits(top_mask), 6), min(13 - count_bits(shallow_mask), 6)
    join_count = count_bits(masks[_HEADS, suit] << 1 & masks[_TAILS, suit])
    _add_feature(features, group, _SUIT_MISSING + missing * 7 + missing_top)
    _add_feature(features, group, _SUIT_NEAR + (missing_shallow * 7 + missing_top) * 2 + (empty_count > 0))
    _add_feature(features, group, _SUIT_LINKS + count_bits(masks[_LINKED, suit]) * 4 + min(missing, 3))
    _add_feature(features, group, _SUIT_LONGEST + masks[_LONGEST, suit] * 4 + min(missing_top, 3))
    _add_feature(features, group, _SUIT_JOINS + min(join_count, 5) * 4 + empty_count)
    _add_feature(features, group, _SUIT_STAGE + features.stage * 7 + missing)
    missing_access_2, missing_access_3 = (
        13 - count_bits(masks[_ACCESS_2, suit]),
        13 - count_bits(masks[_ACCESS_3, suit]),
    )
    duplicate_pairs, duplicate_links = (
        count_bits(masks[_DUPLICATES, suit]) // 2,
        min(count_bits(masks[_DUPLICATE_LINKS, suit]), 6),
    )
    king_count = (
        features.hidden_by_value[16 * suit + 12]
        + (face_up_mask >> 12 & 1)
        + (masks[_DUPLICATES, suit] >> 12 & 1)
    )
    _add_feature(features, group, _SUIT_VARIANT + features.variant * 4 + min(king_count, 3))
    _add_feature(features, group, _SUIT_ACCESS + min(missing_access_2, 7) * 8 + min(missing_access_3, 7))
    _add_feature(
        features, group, _SUIT_DUPLICATES + (duplicate_pairs * 7 + duplicate_links) * 2 + (missing == 0)
    )
    _add_feature(features, group, _SUIT_AVAILABILITY + missing * 4 + min(king_count, 3))
    _add_feature(features, group, _SUIT_KING + masks[_KING_RUN, suit])
