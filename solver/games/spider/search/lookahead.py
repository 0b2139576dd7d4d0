"""A cheap approximate playout that counts the misfits which could be lifted in succession.

The score measures disorder but not mobility, which decides hard deals. The playout costs about one node.
"""

from solver.core.jit.bits import find_lowest_bit, to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.int_vector import count_lane_bits, load_vector
from solver.core.jit.records import Record
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, MAX_COLUMNS, RANK_MASK
from solver.games.spider.engine.piles import HEADS, RANKS, read_pile

_EMPTY_COLUMN_LIFTS = 2  # lifts credited for emptying a column


@jit_internal
def count_available_lifts(deck: Record, board: Record, piles: Record) -> int:
    """Return the playout's lift count. `piles` must match `board`, and are overwritten."""
    top_counts = top_ranks = lift_count = 0  # `top_counts` has a nibble for each rank
    empty_count = to_int64(board.empty_column_count)
    for column in range(MAX_COLUMNS):
        rank = piles.tops[column] & RANK_MASK
        top_counts += (rank < RANK_MASK) << 4 * rank
        top_ranks |= 1 << rank
    while True:
        ranks, heads = load_vector(piles.masks[RANKS]), load_vector(piles.masks[HEADS])
        # The parent rank of each pile's bottom card, and the ranks on which its other runs must be parked
        parent_ranks, parking_ranks = ranks << 1 & ~ranks, heads << 1 & ranks
        ready_columns = (parent_ranks & top_ranks != 0) & (
            count_lane_bits(parking_ranks & ~top_ranks) >> empty_count == 0
        )
        if not ready_columns:
            return lift_count
        while ready_columns:
            column = find_lowest_bit(ready_columns)
            ready_columns &= ready_columns - 1
            parent_rank = find_lowest_bit(parent_ranks[column])
            if top_counts >> 4 * parent_rank & 15:
                top_counts -= 1 << 4 * parent_rank
                top_ranks &= ~((top_counts >> 4 * parent_rank & 15 == 0) << parent_rank)
                exposed_card = board.under[piles.cards[column, parent_rank - 1 & RANK_MASK]] & (FACE_DOWN - 1)
                if exposed_card == FLOOR:
                    empty_count, lift_count = empty_count + 1, lift_count + _EMPTY_COLUMN_LIFTS
                else:
                    top_counts += 1 << 4 * (deck.value[exposed_card] & RANK_MASK)
                    top_ranks |= 1 << (deck.value[exposed_card] & RANK_MASK)
                    lift_count += 1
                read_pile(deck, board, exposed_card, column, piles)
