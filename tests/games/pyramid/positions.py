"""Position and rule generators, and a brute-force search that uses only the referee."""

from collections import deque
from dataclasses import replace
from random import Random

from hypothesis import strategies as st

from solver.core.cards import CARDS_BY_NAME, KING, RANKS, UNKNOWN, rank_of
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.position import PYRAMID_SIZE, Position
from solver.games.pyramid.rules.referee import COVER_INDICES

RANDOM_GENERATORS = st.integers(0, 2**32).map(Random)


def build_position(pyramid="", stock="", waste="", pass_number=1, gone=""):
    """Build a position from card names. Pyramid slots after the last name are empty."""
    names = {**CARDS_BY_NAME, "??": UNKNOWN, "--": None}
    pyramid_cards, stock, waste, gone = (
        tuple(names[name] for name in text.split()) for text in (pyramid, stock, waste, gone)
    )
    return Position(
        pyramid_cards + (None,) * (PYRAMID_SIZE - len(pyramid_cards)), stock, waste, pass_number, gone
    )


def create_random_game(random):
    return Pyramid(
        {
            "passes": random.choice([1, 1, 1, 2, 2, 3, 40, "unlimited"]),
            "clear": random.choice(["pyramid", "all"]),
            "overlap": random.random() < 0.5,
            "waste-only": random.random() < 0.35,
            "drawing": random.choice(["any-time", "when-stuck"]),
            "faces": "ten" if random.random() < 0.1 else "standard",
        }
    )


def create_random_endgame(random, game, pair_count):
    """Distribute `pair_count` pairs and up to two kings over the pyramid, stock and waste.

    The pairs share few values, so that cards compete for partners.
    """
    low_ranks = random.sample(range(6), min(6, random.randint(pair_count // 4 + 1, pair_count // 2 + 2)))
    cards = [suit * 13 + KING for suit in range(random.choice([0, 0, 1, 2]))]
    for low, suit in random.sample([(low, suit) for low in low_ranks for suit in range(4)], pair_count):
        cards += [suit * 13 + low, suit * 13 + 11 - low]
    random.shuffle(cards)
    pyramid = [None] * PYRAMID_SIZE
    for _ in range(random.randint(len(cards) // 4, min(PYRAMID_SIZE, 2 * len(cards) // 3))):
        free_indices = [
            index
            for index in range(PYRAMID_SIZE)
            if pyramid[index] is None
            and all(
                pyramid[covered_index] is not None
                for covered_index in range(index)
                if index in COVER_INDICES[covered_index]
            )
        ]
        pyramid[random.choice(free_indices)] = cards.pop()
    waste_size = random.choice([0, random.randint(0, len(cards))])
    pass_number = 1 if game.rules["passes"] == 1 else random.choice([1, 1, 2])
    return Position(tuple(pyramid), tuple(cards[waste_size:]), tuple(cards[:waste_size]), pass_number)


def play_random_moves(random, game, move_count):
    """Return the referee of a random deal after up to `move_count` random moves."""
    referee = game.referee(game.deal(random.randrange(10**6)))
    for _ in range(move_count):
        if moves := referee.legal_moves():
            referee.play(random.choice(moves))
    return referee


def add_goal(game, goal, amount):
    """Return `game` with a goal of `amount`. `goal` is "score" or a rank."""
    option = {"goal-score": amount} if goal == "score" else {"goal-cards": f"{amount}{goal}"}
    return Pyramid(game.explicit_rules | option)


def choose_random_goal(random, start):
    cards = [card for card in (*start.pyramid, *start.stock, *start.waste) if card is not None]
    return random.choice(["score", RANKS[rank_of(random.choice(cards))]])


def find_shortest_length(game, start):
    """Return the length of a shortest win, or None."""
    return next((length for referee, length in _iter_breadth_first(game, start) if referee.won), None)


def find_shortest_lengths_by_amount(game, start, goal):
    """Map each reachable score, or count of cards of the rank `goal`, to its shortest line's length."""
    lengths = {}
    for referee, length in _iter_breadth_first(add_goal(game, goal, 10**6 if goal == "score" else 99), start):
        lengths.setdefault(referee.score if goal == "score" else referee.collected, length)
    return lengths


def _iter_breadth_first(game, start):
    """Yield a referee and the distance from `start` for each reachable position, nearest first."""
    is_unlimited = game.rules["passes"] in (40, "unlimited")  # a small position cannot use up 40 passes
    distances, queue = {start: 0}, deque([start])
    while queue:
        position = queue.popleft()
        referee = game.referee(position)
        yield referee, distances[position]
        for move in referee.legal_moves():
            successor = game.referee(position).replay([move]).position()
            successor = replace(successor, pass_number=1) if is_unlimited else successor
            if successor not in distances:
                distances[successor] = distances[position] + 1
                queue.append(successor)
