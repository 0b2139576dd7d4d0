"""The integer encoding of cards: `suit * 13 + rank`, with the ace as rank 0."""

RANKS = "A23456789TJQK"
SUITS = "SHDC"
KING = 12
UNKNOWN = -1

RANK_NAMES = (*"ace two three four five six seven eight nine ten".split(), "jack", "queen", "king")
SUIT_NAMES = ("spades", "hearts", "diamonds", "clubs")

CARD_NAMES = {suit * 13 + rank: RANKS[rank] + SUITS[suit] for suit in range(4) for rank in range(13)}
CARDS_BY_NAME = {name: card for card, name in CARD_NAMES.items()}
CARD_NAMES[UNKNOWN] = "??"


def rank_of(card: int) -> int:
    return card % 13


def suit_of(card: int) -> int:
    return card // 13


def describe_card(card: int) -> str:
    """Return the long name of `card`, such as `queen of hearts`."""
    if card == UNKNOWN:
        return "unknown card"
    return f"{RANK_NAMES[rank_of(card)]} of {SUIT_NAMES[suit_of(card)]}"
