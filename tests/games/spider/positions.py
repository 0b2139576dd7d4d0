"""Position builders for tests, and a brute-force solver over the referee."""

from itertools import pairwise

from hypothesis import strategies as st

from solver.core.cards import CARDS_BY_NAME
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import DEALING_RULES, SpiderReferee

dealing_strategy = st.sampled_from(DEALING_RULES)
RANDOM_GENERATORS = st.randoms(use_true_random=True)


def build_position(*columns, stock="", width=10):
    """Return a position from `columns` such as `<KS> QH JH`, padded with empty columns to `width`."""
    tokens = [column.split() for column in columns] + [[]] * (width - len(columns))
    return Position(
        columns=tuple(tuple(CARDS_BY_NAME[token.strip("<>")] for token in column) for column in tokens),
        down=tuple(sum(token.startswith("<") for token in column) for column in tokens),
        stock=tuple(CARDS_BY_NAME[token] for token in stock.split()),
        pack=(0, 0, 1, 1, 2, 2, 3, 3),
    )


def format_run(suit, high="K", low="A"):
    """Return the cards of `suit` from rank `high` down to `low`, as text."""
    ranks = "KQJT98765432A"
    return " ".join(rank + suit for rank in ranks[ranks.index(high) : ranks.index(low) + 1])


def generate_small_position(random, max_runs=None):
    """Return a random game with 3 to 5 ranks, 2 to 4 columns and at most `max_runs` runs."""
    rank_count, width = random.randint(3, 5), random.randint(2, 4)
    pack = sorted(
        random.randrange(2) for _ in range(random.randint(1, max_runs or (3 if rank_count == 3 else 2)))
    )
    cards = [suit * 13 + rank for suit in pack for rank in range(rank_count)]
    random.shuffle(cards)
    return _distribute_cards(
        random, cards, width, random.randint(0, len(cards) - width + 1), pack, rank_count
    )


def generate_heights(random, column_count, card_count):
    """Return random heights for `column_count` nonempty columns, with at most `card_count` cards in all."""
    tableau_size = random.choice([column_count, card_count, *[random.randint(column_count, card_count)] * 4])
    cuts = [0, *sorted(random.sample(range(1, tableau_size), column_count - 1)), tableau_size]
    return tuple(end - start for start, end in pairwise(cuts))


def generate_layout_rules(random):
    """Return random values for all of Spider's rule options."""
    pack_count = random.randint(1, 2)
    return {
        "layout": "+".join(map(str, generate_heights(random, random.randint(2, 10), 52 * pack_count))),
        "packs": pack_count,
        "face-up": random.random() < 0.4,
        "suits": random.choice([1, 2, 4]),
        "dealing": random.choice(DEALING_RULES),
    }


def generate_endgame(random):
    """Return a random 13-rank position with one run left, in fragments on three columns."""
    cuts = [0, *sorted(random.sample(range(1, 13), 5)), 13]
    pieces = [list(range(high - 1, low - 1, -1)) for low, high in zip(cuts, cuts[1:], strict=False)]
    random.shuffle(pieces)
    cards = [card for piece in pieces for card in piece]
    return _distribute_cards(random, cards, 3, random.choice([0, 0, 2, 3]), [0], 13)


def _distribute_cards(random, cards, width, stock_size, pack, rank_count):
    cuts = [
        0,
        *sorted(random.randint(0, len(cards) - stock_size) for _ in range(width - 1)),
        len(cards) - stock_size,
    ]
    columns = tuple(tuple(cards[start:end]) for start, end in zip(cuts, cuts[1:], strict=False))
    down = tuple(random.randrange(len(column)) if column else 0 for column in columns)
    return SpiderReferee(
        Position(columns, down, tuple(cards[cuts[-1] :]), tuple(pack), (), rank_count)
    ).position()


def is_winnable(start, dealing):
    """Return whether an exhaustive search with the referee finds a win from `start`."""
    seen, stack = {start}, [start]
    while stack:
        position = stack.pop()
        referee = SpiderReferee(position, dealing)
        if referee.won:
            return True
        for move in referee.legal_moves():
            child = SpiderReferee(position, dealing).replay([move]).position()
            if child not in seen:
                seen.add(child)
                stack.append(child)
    return False
