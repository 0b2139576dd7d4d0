"""Polynomial-time search for positions with no recycle left, using a graph-structured stack.

The waste is then a stack, and play above a card is independent of the cards below it. So all states with the
same pyramid shape and cursor form one *node*, whose *waste set* holds the possible top cards. Each card is
stored with the node at which it was drawn, and that node's waste set holds the cards that can lie below it.
Cursors and card masks in this module are relative to the talon's first bit.

Variable-size data lives in the arena:
- waste set: its length, then one entry per shape, `shape << 32 | cards drawn at that shape`;
- *link* (incoming edge): the node's next link, the source node, `waste_effect`, `blockers`;
- *exits* (a shape's removals): the end offset, then triples of next shape, `waste_effect`, `blockers`.
"""

import numpy as np

from solver.core.jit.bits import find_lowest_bit
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import COVER_MASKS, PARTIAL_ORDER
from solver.games.pyramid.engine.move_generation import (
    find_pyramid_partners,
    is_draw_allowed,
    remove_pyramid_kings,
)
from solver.games.pyramid.engine.state import (
    END_BIT,
    PYRAMID_MASK,
    TALON_MASK,
    get_cursor,
    get_uncovered_mask,
    get_waste_mask,
    seek_cursor,
)
from solver.games.pyramid.engine.workspace import OUT_OF_MEMORY, SHAPE_COUNT, UNWINNABLE, WON, count_node
from solver.games.pyramid.rules.position import PYRAMID_SIZE


def _build_shape_masks() -> Array:
    """Return all pyramid masks in ascending order, then a sentinel. A removal lowers the index."""
    shapes = [0]
    for bit in reversed(range(PYRAMID_SIZE)):
        covers = int(COVER_MASKS[bit])
        shapes = [shape | 1 << bit for shape in shapes] + [shape for shape in shapes if not shape & covers]
    return np.array([*sorted(shapes), (1 << PYRAMID_SIZE + 1) - 1], np.int64)


_SHAPE_MASKS = _build_shape_masks()
_START_SHAPE = SHAPE_COUNT  # the sentinel shape of the initial waste, which contains every blocker
_STRIDE = SHAPE_COUNT + 1  # a node's index is `_STRIDE * cursor + shape`
_BOTTOM_SENTINEL = 1 << END_BIT - PYRAMID_SIZE  # the top card of an empty waste
_TOPS_MASK = 2 * _BOTTOM_SENTINEL - 1

# A link's `waste_effect` is the mask of cards that it can remove from the waste, or one of these.
_KEEP_WASTE, _DRAW_CARD = 0, -1
# A link carries only tops drawn while one of its `blockers` remained; with this value it carries all.
_UNCONDITIONAL = -1
_MAX_NODE_WORDS = _STRIDE + 512  # an upper bound on what one node adds to the arena


@jit_internal
def search_last_pass(deal: Record, scratch: Record, arena: Array, control: Array, state: int) -> int:
    """Search from `state`, whose talon must have no king, and return the status.

    A win sets `scratch.removals`.
    """
    first_shape = _find_shape(remove_pyramid_kings(deal, state) & PYRAMID_MASK)
    for shape in range(first_shape + 1):
        scratch.exit_offsets[shape] = 0
    offset = _store_initial_waste(scratch, arena, state)
    cursor = get_cursor(state) - PYRAMID_SIZE
    _clear_links(scratch, cursor, first_shape)
    offset = _add_link(
        scratch,
        arena,
        offset,
        cursor * _STRIDE + first_shape,
        cursor * _STRIDE + _START_SHAPE,
        _KEEP_WASTE,
        _UNCONDITIONAL,
    )
    while True:
        next_cursor = get_cursor(seek_cursor(state, min(PYRAMID_SIZE + cursor + 1, END_BIT))) - PYRAMID_SIZE
        if next_cursor != cursor:
            _clear_links(scratch, next_cursor, first_shape)
        for shape in range(first_shape, -1, -1):
            node = cursor * _STRIDE + shape
            if not scratch.link_heads[node]:
                continue
            stop_status = count_node(scratch, control)
            if stop_status:
                return stop_status
            if offset + _MAX_NODE_WORDS > len(arena):
                return OUT_OF_MEMORY
            tops = _build_waste_set(scratch, arena, offset, node)
            offset += arena[offset] + 1
            if not tops:
                continue
            if shape == 0 and (
                deal.clear_mask == PYRAMID_MASK or (next_cursor == cursor and tops & _BOTTOM_SENTINEL)
            ):
                _trace_removals(deal, scratch, arena, node)
                return WON
            if not scratch.exit_offsets[shape]:
                scratch.exit_offsets[shape] = offset
                offset = _store_exits(deal, arena, offset, _SHAPE_MASKS[shape])
            offset = _link_successors(deal, scratch, arena, offset, shape, cursor, next_cursor, tops)
        if next_cursor == cursor:
            return UNWINNABLE
        cursor = next_cursor


@jit_internal
def _find_shape(pyramid: int) -> int:
    """Return the shape index of the mask `pyramid`, by binary search."""
    shape, count = 0, SHAPE_COUNT
    while count > 1:
        half = count >> 1
        shape += half * (_SHAPE_MASKS[shape + half] <= pyramid)
        count -= half
    return shape


@jit_internal
def _clear_links(scratch: Record, cursor: int, first_shape: int) -> None:
    for shape in range(first_shape + 1):
        scratch.link_heads[cursor * _STRIDE + shape] = 0


@jit_internal
def _store_initial_waste(scratch: Record, arena: Array, state: int) -> int:
    """Store the waste of `state` as a chain of one-card waste sets, and return the next free offset."""
    cards, card_below, offset = (
        (get_waste_mask(state) | 1 << get_cursor(state)) >> PYRAMID_SIZE,
        _BOTTOM_SENTINEL,
        1,
    )
    while cards:
        scratch.waste_sets[find_lowest_bit(cards) * _STRIDE + _START_SHAPE] = offset
        arena[offset], arena[offset + 1] = 1, _START_SHAPE << 32 | card_below
        offset += 2
        card_below = cards & -cards
        cards ^= card_below
    return offset


@jit_internal
def _store_exits(deal: Record, arena: Array, start: int, pyramid: int) -> int:
    """Write the exits of the mask `pyramid` at `start`, and return the next free offset.

    An exit's `blockers` are the covering cards that prevented its removal earlier.
    """
    base_blockers = (
        _UNCONDITIONAL if deal.when_stuck or not deal.pruning & PARTIAL_ORDER else 1 << PYRAMID_SIZE
    )
    offset = start + 1
    uncovered_mask = remaining_mask = get_uncovered_mask(pyramid)
    while remaining_mask:
        bit = find_lowest_bit(remaining_mask)
        remaining_mask &= remaining_mask - 1
        talon_partners = (deal.partner_masks[bit] & TALON_MASK) >> PYRAMID_SIZE
        partner_mask = find_pyramid_partners(deal, pyramid, uncovered_mask, bit) | (
            1 << bit if talon_partners else 0
        )
        while partner_mask:
            partner_bit = find_lowest_bit(partner_mask)
            partner_mask &= partner_mask - 1
            cards = 1 << bit | 1 << partner_bit
            arena[offset] = _find_shape(remove_pyramid_kings(deal, pyramid ^ cards))
            arena[offset + 1] = talon_partners if partner_bit == bit else _KEEP_WASTE
            arena[offset + 2] = (COVER_MASKS[bit] | COVER_MASKS[partner_bit]) & ~cards | base_blockers
            offset += 3
    arena[start] = offset
    return offset


@jit_internal
def _add_link(
    scratch: Record, arena: Array, offset: int, node: int, source: int, waste_effect: int, blockers: int
) -> int:
    """Write a link from `source` to `node` at `offset`, and return the next free offset."""
    arena[offset], arena[offset + 1], arena[offset + 2], arena[offset + 3] = (
        scratch.link_heads[node],
        source,
        waste_effect,
        blockers,
    )
    scratch.link_heads[node] = offset
    return offset + 4


@jit_internal
def _link_successors(
    deal: Record,
    scratch: Record,
    arena: Array,
    offset: int,
    shape: int,
    cursor: int,
    next_cursor: int,
    tops: int,
) -> int:
    """Add a link for each move from the node (`shape`, `cursor`), and return the next free offset.

    `tops` is the mask of the node's possible waste tops.
    """
    node, base, next_base = cursor * _STRIDE + shape, cursor * _STRIDE, next_cursor * _STRIDE
    can_draw = next_cursor != cursor and is_draw_allowed(deal, _SHAPE_MASKS[shape])
    is_stock_playable = next_cursor != cursor and not deal.waste_only
    exit_offset = scratch.exit_offsets[shape]
    for index in range(exit_offset + 1, arena[exit_offset], 3):
        next_shape, waste_effect, blockers = arena[index], arena[index + 1], arena[index + 2]
        # Remove a pyramid pair, or the waste top with a pyramid card.
        if waste_effect == _KEEP_WASTE or waste_effect & tops:
            offset = _add_link(scratch, arena, offset, base + next_shape, node, waste_effect, blockers)
        # Remove the next stock card with a pyramid card.
        if waste_effect >> cursor & 1 and (is_stock_playable or can_draw):
            offset = _add_link(
                scratch, arena, offset, next_base + next_shape, node, _KEEP_WASTE, _UNCONDITIONAL
            )
    partners = deal.partner_masks[PYRAMID_SIZE + cursor] >> PYRAMID_SIZE & tops
    if is_stock_playable and partners:
        offset = _add_link(scratch, arena, offset, next_base + shape, node, partners, _UNCONDITIONAL)
    if can_draw:
        offset = _add_link(scratch, arena, offset, next_base + shape, node, _DRAW_CARD, _UNCONDITIONAL)
    return offset


@jit_internal
def _build_waste_set(scratch: Record, arena: Array, start: int, node: int) -> int:
    """Write the waste set of `node`, merged from its links, at `start`; return the mask of its cards."""
    end = start + 1
    link = scratch.link_heads[node]
    while link:
        source, waste_effect, blockers = arena[link + 1], arena[link + 2], arena[link + 3]
        link = arena[link]
        if waste_effect == _DRAW_CARD:
            end = _merge_tops(scratch, arena, end, _encode_drawn_card(source))
            continue
        set_offset = scratch.waste_sets[source]
        for index in range(set_offset + 1, set_offset + 1 + arena[set_offset]):
            entry = arena[index]
            if blockers != _UNCONDITIONAL and not _SHAPE_MASKS[entry >> 32] & blockers:
                continue
            if waste_effect == _KEEP_WASTE:
                end = _merge_tops(scratch, arena, end, entry)
            removed_mask = entry & waste_effect
            while removed_mask:
                lower_offset = scratch.waste_sets[find_lowest_bit(removed_mask) * _STRIDE + (entry >> 32)]
                removed_mask &= removed_mask - 1
                for lower_index in range(lower_offset + 1, lower_offset + 1 + arena[lower_offset]):
                    end = _merge_tops(scratch, arena, end, arena[lower_index])
    tops = 0
    for index in range(start + 1, end):
        shape = arena[index]
        arena[index] = shape << 32 | scratch.top_masks[shape]
        tops |= scratch.top_masks[shape]
        scratch.top_masks[shape] = 0
    scratch.waste_sets[node], arena[start] = start, end - start - 1
    return tops


@jit_internal
def _merge_tops(scratch: Record, arena: Array, end: int, entry: int) -> int:
    """Merge `entry` into `scratch.top_masks`, list its shape at `end` if new, and return the new end."""
    shape = entry >> 32 & 2047
    arena[end] = shape
    end += scratch.top_masks[shape] == 0
    scratch.top_masks[shape] |= entry & _TOPS_MASK
    return end


@jit_internal
def _encode_drawn_card(node: int) -> int:
    """Return the waste set entry for the card drawn at `node`."""
    return node % _STRIDE << 32 | 1 << node // _STRIDE


@jit_internal
def _has_top(scratch: Record, arena: Array, node: int, top: int) -> bool:
    """Return whether the waste set of `node` contains the one-card entry `top`."""
    set_offset = scratch.waste_sets[node]
    for index in range(set_offset + 1, set_offset + 1 + arena[set_offset]):
        if arena[index] >> 32 == top >> 32 and arena[index] & top & _TOPS_MASK:
            return True
    return False


@jit_internal
def _find_top_above(scratch: Record, arena: Array, node: int, cards: int, card_below: int) -> int:
    """Return an entry for one of `cards` that can top the waste of `node`, or 0.

    Unless `card_below` is 0, that entry must be able to lie directly below it.
    """
    set_offset = scratch.waste_sets[node]
    for index in range(set_offset + 1, set_offset + 1 + arena[set_offset]):
        candidates = arena[index] & cards
        while candidates:
            draw_node = find_lowest_bit(candidates) * _STRIDE + (arena[index] >> 32)
            candidates &= candidates - 1
            if not card_below or _has_top(scratch, arena, draw_node, card_below):
                return _encode_drawn_card(draw_node)
    return 0


@jit_internal
def _trace_removals(deal: Record, scratch: Record, arena: Array, node: int) -> None:
    """Follow links back from the winning `node`, and write `scratch.removals`.

    `scratch.path` holds the stack of waste cards that the later moves require.
    """
    waste, height, count = scratch.path, 0, 0
    if deal.clear_mask != PYRAMID_MASK:
        waste[0], height = _START_SHAPE << 32 | _BOTTOM_SENTINEL, 1
    link = scratch.link_heads[node]
    while arena[link + 1] % _STRIDE != _START_SHAPE:
        if not height:
            waste[0], height = _find_top_above(scratch, arena, node, _TOPS_MASK, 0), 1
        source, waste_effect, top = arena[link + 1], arena[link + 2], waste[height - 1]
        cards = (_SHAPE_MASKS[source % _STRIDE] ^ _SHAPE_MASKS[node % _STRIDE]) & ~deal.king_mask
        if source // _STRIDE != node // _STRIDE:
            cards |= 1 << PYRAMID_SIZE + source // _STRIDE
        if waste_effect == _DRAW_CARD:
            is_match = top == _encode_drawn_card(source)
            height -= is_match
        elif waste_effect == _KEEP_WASTE:
            is_match = _has_top(scratch, arena, source, top)
        else:
            waste[height] = _find_top_above(scratch, arena, source, waste_effect, top)
            cards |= (waste[height] & _TOPS_MASK) << PYRAMID_SIZE
            is_match = waste[height] != 0
            height += is_match
        if not is_match:
            link = arena[link]
            continue
        if waste_effect != _DRAW_CARD:
            scratch.removals[count] = cards
            count += 1
        node, link = source, scratch.link_heads[source]
    for index in range(count // 2):
        mirror_index = count - 1 - index
        scratch.removals[index], scratch.removals[mirror_index] = (
            scratch.removals[mirror_index],
            scratch.removals[index],
        )
    scratch.removal_count = count
