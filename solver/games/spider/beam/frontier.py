"""Beam operations shared by the solver and the players: expand nodes, select children, and build them.

A range of nodes `first` to `end` excludes `end`.
"""

from solver.core.jit.bits import (
    as_unsigned,
    find_highest_bit,
    find_lowest_bit,
    shift_right,
    to_int64,
    wrapping_add,
    wrapping_multiply,
)
from solver.core.jit.decorators import jit_inline, jit_internal
from solver.core.jit.int_vector import VECTOR_SIZE, find_nonzero_lanes
from solver.core.jit.records import Array, Record, copy_record, prefetch
from solver.games.spider.beam.buffers import MOVE_BATCH_SIZE, SCORE_RANGE, BeamBuffers
from solver.games.spider.beam.scoring import IN_SUIT, LINK_KINDS, MISFIT, evaluate_board
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, RANK_MASK
from solver.games.spider.engine.move_generation import add_lean_moves, add_moves
from solver.games.spider.engine.moves import (
    LEAN,
    MAX_MOVES,
    NO_REPEATED_CARD,
    NULL_MOVE,
    apply_move,
    card_count_of,
    card_of,
    get_run_length,
    source_of,
    suit_changes_of,
    target_of,
)
from solver.games.spider.engine.piles import read_piles, update_piles
from solver.games.spider.engine.shifts import expand_shift

NO_SCORE = 2**30
_PREFETCH_THRESHOLD = 4096  # nodes per ply from which prefetching is faster


@jit_internal
def clear_table(beam: BeamBuffers, width: int) -> int:
    """Clear the part of `beam.seen_hashes` that a search of `width` uses, and return its slot mask."""
    slot_count = 1 << find_highest_bit(min(1024 + 128 * width, len(beam.seen_hashes)))
    for slot in range(slot_count):
        beam.seen_hashes[slot] = 0
    return slot_count - 1


@jit_internal
def get_slot(hash_value: int, mask: int) -> int:
    """Return the hash table index for `hash_value`. `mask` is the table's size minus 1."""
    return shift_right(hash_value, 32) & mask


@jit_internal
def expand_nodes(deck: Record, beam: BeamBuffers, first: int, end: int, flags: int) -> int:
    """Write the scored children of nodes `first` to `end` to `beam.children`, and return their count.

    The remaining (worse) parents are skipped once the buffer is full.
    """
    child_count, capacity = 0, len(beam.children) - MAX_MOVES
    while first < end and child_count <= capacity:
        count = 0  # score in batches, since a short loop per node is often mispredicted
        while first < end and count <= min(MOVE_BATCH_SIZE, capacity - child_count):
            node, first = as_unsigned(first), first + 1
            board, piles = beam.boards[node], beam.piles[node & len(beam.piles) - 1]
            move = beam.steps[node].move
            load_piles(deck, beam, node, piles)
            excluded_card = card_of(move) if flags & NO_REPEATED_CARD and move > NULL_MOVE else FLOOR
            if flags & LEAN:
                count = add_lean_moves(
                    deck, board, piles, flags, excluded_card, node << 32, beam.moves, count
                )
            else:
                count = add_moves(deck, board, piles, flags, excluded_card, node << 32, beam.moves, count)
        _score_children(deck, beam, count, child_count)
        child_count += count
    return child_count


@jit_internal
def _score_children(deck: Record, beam: BeamBuffers, count: int, child_count: int) -> None:
    """Score the first `count` of `beam.moves` into `beam.children`, from index `child_count`."""
    for index in range(count):
        move, child = beam.moves[index], beam.children[as_unsigned(child_count + index)]
        child.parent = node = as_unsigned(move >> 32)
        _score_child(deck, beam.boards[node], beam.costs[0], beam.steps[node], move, child)


@jit_inline
def load_piles(deck: Record, beam: BeamBuffers, node: int, piles: Record) -> None:
    """Fill `piles` for `node`, incrementally from its parent's piles if those are still cached."""
    if node + 2 < len(beam.steps) and len(beam.piles) > _PREFETCH_THRESHOLD:
        prefetch(beam.piles, beam.steps[node + 2].parent & len(beam.piles) - 1)
    board, step = beam.boards[node], beam.steps[node]
    parent_piles = beam.piles[as_unsigned(step.parent & len(beam.piles) - 1)]
    if step.move > NULL_MOVE and parent_piles.owner == step.parent:
        copy_record(piles, parent_piles)
        update_piles(deck, board, step.move, piles)
    else:
        read_piles(deck, board, piles)
    piles.owner = node


@jit_inline
def _score_child(deck: Record, board: Record, costs: Record, step: Record, move: int, child: Record) -> None:
    """Fill the step `child` for `move` from its parent's `board` and `step`, without applying the move."""
    card, source, target = card_of(move), source_of(move), target_of(move)
    below, target_card, top_card = board.under[card], board.top[target], board.top[source]
    exposed_card = below & (FACE_DOWN - 1)
    value = deck.value[card]
    old_kind, new_kind = LINK_KINDS[value, deck.value[below]], LINK_KINDS[value, deck.value[target_card]]

    card_keys, column_keys = costs.card_key, costs.column_key
    hash_value = _update_hash(step.hash, column_keys[source], card_keys[top_card], card_keys[exposed_card])
    hash_value = _update_hash(hash_value, column_keys[target], card_keys[target_card], card_keys[top_card])
    child.hash = _update_hash(
        hash_value, card_keys[card], costs.below_key[below], costs.below_key[target_card]
    )
    child.signature = _update_hash(
        step.signature, card_keys[card], costs.kind_key[old_kind], costs.kind_key[new_kind]
    )

    length = 1 + 2 * suit_changes_of(move)
    score = step.score + costs.move * length + costs.link[card, new_kind] - costs.link[card, old_kind]
    score += costs.empty_column_change[board.empty_column_count & 15, old_kind, new_kind]
    score -= (costs.covered[below] + costs.last_misfit[board.misfit_counts[source]]) * (old_kind >= MISFIT)
    score += costs.landing[source, exposed_card] - costs.landing[source, top_card]
    score += costs.landing[target, top_card] - costs.landing[target, target_card]
    child.score, child.move, child.length = score, move, step.length + length
    # An ace-ended run joins its suit without a shift: one rarely true test, which predicts well.
    if (new_kind | deck.value[top_card] & RANK_MASK | suit_changes_of(move)) == IN_SUIT:
        child.score += costs.finished_run * (
            card_count_of(move) + get_run_length(deck, board, target_card) == deck.rank_count
        )


@jit_internal
def _update_hash(hash_value: int, factor: int, old_key: int, new_key: int) -> int:
    """Return `hash_value` with the term `factor * old_key` replaced by `factor * new_key`."""
    return wrapping_add(hash_value, wrapping_multiply(factor, wrapping_add(new_key, -old_key)))


@jit_internal
def select_best(
    beam: BeamBuffers,
    candidates: Array,
    count: int,
    width: int,
    similarity_cost: int,
    mask: int,
    hash_salt: int,
) -> int:
    """Write the best `width` unseen candidates' indices to `beam.selected`; return their count.

    The order is best first. To keep the beam diverse, a candidate is charged `similarity_cost` for each
    better one with the same signature. `mask` comes from `clear_table`. Hashes are XORed with `hash_salt`, so
    that independent selections can share the table.
    """
    buckets = beam.buckets
    next_in_bucket = beam.next_in_bucket
    signature_counts = beam.signature_counts
    seen_hashes = beam.seen_hashes
    best_score = NO_SCORE
    for index in range(count):
        best_score = min(best_score, candidates[index].score)
    for bucket in range(len(buckets)):
        buckets[bucket] = 0
    signature_mask = as_unsigned((1 << find_highest_bit(min(256 + 16 * width, len(signature_counts)))) - 1)
    for slot in range(signature_mask + 1):
        signature_counts[slot] = 0
    # Bucket sort. An entry is 2 * index + 2, plus 1 once its similarity cost has been charged.
    for index in range(count - 1, -1, -1):
        bucket = min(as_unsigned(candidates[index].score - best_score), SCORE_RANGE - 1)
        next_in_bucket[index], buckets[bucket] = buckets[bucket], 2 * index + 2

    selected_count = bucket = 0
    while selected_count < width and bucket < SCORE_RANGE:
        bucket = as_unsigned(bucket + find_lowest_bit(find_nonzero_lanes(buckets, bucket) | 1 << VECTOR_SIZE))
        entry = to_int64(buckets[bucket]) if width >= _PREFETCH_THRESHOLD else 0
        while entry:
            index = as_unsigned((entry >> 1) - 1)
            prefetch(seen_hashes, get_slot(candidates[index].hash ^ hash_salt, mask))
            prefetch(signature_counts, get_slot(candidates[index].signature, signature_mask))
            entry = to_int64(next_in_bucket[index])
        while buckets[bucket] and selected_count < width:
            index, is_penalized = as_unsigned((buckets[bucket] >> 1) - 1), buckets[bucket] & 1
            buckets[bucket] = next_in_bucket[index]
            hash_value = candidates[index].hash ^ hash_salt
            if seen_hashes[get_slot(hash_value, mask)] == hash_value:
                continue
            if not is_penalized:
                slot = get_slot(candidates[index].signature, signature_mask)
                similar_count = signature_counts[slot]
                signature_counts[slot] = min(similar_count + 1, SCORE_RANGE)
                if similar_count:
                    new_bucket = min(as_unsigned(bucket + similar_count * similarity_cost), SCORE_RANGE - 1)
                    next_in_bucket[index], buckets[new_bucket] = buckets[new_bucket], 2 * index + 3
                    continue
            seen_hashes[get_slot(hash_value, mask)] = hash_value
            beam.selected[as_unsigned(selected_count)] = index
            selected_count += 1
        bucket += 1
    return selected_count


@jit_internal
def build_nodes(deck: Record, beam: BeamBuffers, candidates: Array, count: int, end: int) -> int:
    """Append the `count` selected candidates as nodes from index `end`, and return the new end.

    Candidates beyond the buffer's capacity are dropped.
    """
    for index in range(min(count, len(beam.steps) - end)):
        if count - index > _PREFETCH_THRESHOLD:
            prefetch(candidates, beam.selected[index + 16])
            prefetch(beam.boards, candidates[beam.selected[index + 8]].parent)
        board, step = beam.boards[as_unsigned(end)], beam.steps[as_unsigned(end)]
        copy_record(step, candidates[beam.selected[index]])
        parent = beam.boards[as_unsigned(step.parent)]
        copy_record(board, parent)
        apply_move(deck, board, step.move)
        if board.finished_run_count != parent.finished_run_count:
            evaluate_board(deck, board, beam.costs[0], step)
            board.lookahead_lifts = 0  # the new score has no lookahead term
        end += 1
    return end


@jit_internal
def add_candidate(beam: BeamBuffers, node: int, move: int, candidates: Array, count: int) -> int:
    """Append `node` to `candidates`, to be rebuilt with `move`, unless full; return the new count."""
    if count == len(candidates):
        return count
    copy_record(candidates[count], beam.steps[node])
    candidates[count].parent, candidates[count].move = node, move
    return count + 1


@jit_internal
def rescore_nodes(deck: Record, beam: BeamBuffers, first: int, end: int, mask: int, hash_salt: int) -> None:
    """Evaluate nodes `first` to `end` with the current costs, and mark them as seen."""
    for node in range(first, end):
        step = beam.steps[node]
        evaluate_board(deck, beam.boards[node], beam.costs[0], step)
        beam.seen_hashes[get_slot(step.hash ^ hash_salt, mask)] = step.hash ^ hash_salt


@jit_internal
def trace_line(deck: Record, beam: BeamBuffers, node: int, line: Array) -> int:
    """Write the legal moves from the root to `node` to `line`; return their count, or -1 on overflow."""
    path, depth = beam.selected, 0
    while node:
        if depth == len(path):
            return -1
        path[depth] = beam.steps[node].move
        node = beam.steps[node].parent
        depth += 1
    board = beam.boards[len(beam.steps)]
    copy_record(board, beam.boards[0])
    length = 0
    while depth and length >= 0:
        depth -= 1
        length = expand_shift(deck, board, path[depth], line, length, beam.moves)
    return length


@jit_internal
def compact_nodes(beam: BeamBuffers, first: int, end: int) -> tuple[int, int]:
    """Discard all but nodes `first` to `end` and their ancestors' steps; return the nodes' new range."""
    steps, new_index = beam.steps, beam.selected  # tapering buffers make this as long as `steps`
    for node in range(end):
        new_index[node] = node >= first
    for node in range(end - 1, 0, -1):
        if new_index[node]:
            new_index[steps[node].parent] = 1
    retained_count, new_index[0] = 1, 0
    for node in range(1, end):
        if new_index[node]:
            new_index[node] = retained_count
            steps[node].parent = new_index[steps[node].parent]
            if retained_count < node:
                copy_record(steps[retained_count], steps[node])
                if node >= first:
                    copy_record(beam.boards[retained_count], beam.boards[node])
            retained_count += 1
    return retained_count - (end - first), retained_count


@jit_internal
def init_root(beam: BeamBuffers, board: Record) -> None:
    """Store `board` as node 0."""
    copy_record(beam.boards[0], board)
    beam.steps[0].length, beam.steps[0].move = 0, NULL_MOVE
