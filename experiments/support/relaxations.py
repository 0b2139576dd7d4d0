"""Helpers for the soundness checks of Spider's relaxations."""

from random import Random

from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.proof.exhaustive_search import COLUMN_ORDER
from solver.games.spider.proof.pooled_game import LOST, PooledGame, create_pooled_game, solve_pooled_game
from solver.games.spider.proof.transposition_table import clear_entries
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee
from solver.games.spider.search.attempts import ProofAttempt


@kernel
def _search_pooled_game(decks: Array, boards: Array, game: PooledGame, budget: int, control: Array) -> int:
    """Clear the table of `game`, and return LOST, MAY_WIN or UNDECIDED from a search of `budget` nodes."""
    clear_entries(game.table)
    return solve_pooled_game(decks[0], boards[0], game, budget, control)[0]


def is_pooled_game_lost(position: Position, dealing: str = "standard", budget: int = 20_000) -> bool:
    """Return whether the pooled relaxation proves `position` lost within `budget` positions."""
    decks, boards = encode_position(position, dealing)
    return (
        _search_pooled_game(decks, boards, create_pooled_game(decks, 2**23), budget, SearchControl().array)
        == LOST
    )


def compute_exact_verdict(position: Position, dealing: str) -> str:
    """Return "won", "lost" or "unknown", by exhaustive search without the relaxations."""
    report = ProofAttempt(2**25, pruning=COLUMN_ORDER).run(
        *encode_position(position, dealing), 50_000, SearchControl()
    )
    return "won" if report.solution is not None else "lost" if report.proof else "unknown"


def create_medium_position(random: Random) -> Position:
    """Return a random position large enough for mixed piles, twins and empty columns."""
    rank_count, column_count, suit_count = random.randint(4, 7), random.randint(3, 5), random.randint(1, 4)
    pack = sorted(run % suit_count for run in range(random.randint(2, 4)))
    cards = [suit * 13 + rank for suit in pack for rank in range(rank_count)]
    random.shuffle(cards)
    if random.random() < 0.7:  # Without this partial sort, nearly every card is a misfit.
        cards.sort(key=lambda card: random.randrange(len(pack) + 2) * 13 - card % 13)
    stock_size = random.choice([0, 0, 1, 2, column_count])
    stock = [cards.pop(random.randrange(len(cards))) for _ in range(stock_size)]
    cuts = [0, *sorted(random.randint(0, len(cards)) for _ in range(column_count - 1)), len(cards)]
    columns = tuple(tuple(cards[start:end]) for start, end in zip(cuts, cuts[1:], strict=False))
    down = tuple(random.randrange(len(column) // 3 + 1) if column else 0 for column in columns)
    return SpiderReferee(Position(columns, down, tuple(stock), tuple(pack), (), rank_count)).position()
