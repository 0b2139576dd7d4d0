"""Parsing of cards in their common spellings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from solver.core.cards import CARD_NAMES, RANK_NAMES, RANKS, SUIT_NAMES, SUITS, UNKNOWN
from solver.core.parsing.files import quote_text

GAP = -2  # an empty slot
SUITLESS = 52  # `SUITLESS + rank` is a card typed without its suit
MAX_CARDS = 1000  # per deal; bounds the time to reject invalid input

ParsedCard = tuple[int, bool]  # a card, and whether it is marked as face down

_RANKS = {name: rank for rank, name in enumerate(RANKS)} | {"10": 9}
_SUITS = {name: suit for names in (SUITS, "♠♥♦♣") for suit, name in enumerate(names)}
SUITED_SPELLINGS = {
    spelling: suit * 13 + rank
    for rank_name, rank in _RANKS.items()
    for suit_name, suit in _SUITS.items()
    for spelling in (rank_name + suit_name, suit_name + rank_name)
}
_UNKNOWN_SPELLINGS = ("??", "?", "XX", "##")
_SPELLINGS = (
    SUITED_SPELLINGS
    | {name: SUITLESS + rank for name, rank in _RANKS.items()}
    | dict.fromkeys(_UNKNOWN_SPELLINGS, UNKNOWN)
    | dict.fromkeys(("--", "-", "_", "__"), GAP)
)
# The fast path: spellings that need only a dictionary lookup.
COMMON_SPELLINGS: dict[str, ParsedCard] = {"??": (UNKNOWN, True), "--": (GAP, False)} | {
    template.format(spelling): (card, template != "{}")
    for name, card in SUITED_SPELLINGS.items()
    for spelling in (name, name.lower(), name.capitalize())
    for template in ("{}", "<{}>")
}

_NORMALIZATION_TABLE = str.maketrans(
    dict.fromkeys("\ufe0e\ufe0f\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u00ad\x1a", "")
    | dict(zip("♤♡❤♢♧×", "♠♥♥♦♣x", strict=True))
    | dict.fromkeys("‐‑‒–—−→", "-")
    | dict.fromkeys("\"'`‘’“”„", " ")
    | {  # Unicode's playing cards, which have a knight between the jack and the queen
        chr(0x1F0A1 + 16 * suit + rank + (rank > 10)): f" {RANKS[rank]}{SUITS[suit]} "
        for suit in range(4)
        for rank in range(13)
    }
)
_COMMENT = re.compile(r"(?<!#)#(?!#)")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_RANK = "(?:10|[2-9ATJQK])"
_LONG_CARD_NAME = re.compile(
    rf"\b({'|'.join(RANK_NAMES)}|{_RANK}) of (spade|heart|diamond|club)s?\b", re.I | re.A
)
_SUIT_FIRST = re.compile(rf"([♠♥♦♣]) ({_RANK})\b", re.I)
_RANK_FIRST = re.compile(rf"\b({_RANK}) ([♠♥♦♣])(?!\w)", re.I)
_TOKEN = re.compile(r"[<\[(>\])]|[^\s,;|/<\[(>\])]+")
_SPACED_COUNT = re.compile(r"(\?|XX|##) ?[x*] ?(?=[0-9])", re.I)
_REPEATED_UNKNOWN = re.compile(r"(?:\?\??|XX|##)X([0-9]{1,3})|([0-9]{1,3})[X*](?:\?\??|XX|##)")
_SUITED_CARD = re.compile(rf"{_RANK}[SHDC♠♥♦♣]|[♠♥♦♣]{_RANK}")
# A card that cannot be an English word, unlike `as` and `Ah`.
UNAMBIGUOUS_CARD = re.compile(rf"\b(?:(?i:(?:10|[2-9KQJ])[SHDC])|[AT][SHDC])\b|{_RANK}[♠♥♦♣]|[♠♥♦♣]{_RANK}")
_COUNT_NAMES = ("zero", "one", *RANK_NAMES[1:10])
_COUNT_NAME = "|".join(_COUNT_NAMES)
_FACE_DOWN_COUNT = re.compile(  # `(5)` before a bare rank is a face-down five
    rf"(?:[(\[]?\b({_COUNT_NAME}|[0-9]{{1,2}}) (?:cards? )?"
    r"(?:face[- ]?down|down|hidden|unknown)(?: cards?)?[)\]]?"
    rf"|[(\[]({_COUNT_NAME})[)\]]|[(\[]([0-9]{{1,2}})[)\]](?=\W*(?:{_SUITED_CARD.pattern})))"
    rf"[\s,;|+-]*(?=[<\[(]?[♠♥♦♣]?{_RANK}[SHDC]?\b)",
    re.I,
)
_JOINED_RANKS = re.compile(rf"(?=.*[0-9])(?=.*[ATJQK]){_RANK}{{4,}}", re.I)
_CARD_LIKE = re.compile(
    rf"[0-9]{{1,2}}[^0-9]|(?:KN|[AEJQKDBVRT]|1O)[SHDCKRPT♠♥♦♣?]|1O|{_JOINED_RANKS.pattern}"
)
_NUMERIC_RANKS = {"1": "A", "11": "J", "12": "Q", "13": "K"}


def normalize_text(text: str) -> str:
    """Apply NFKC, and remove or replace curly quotes, long dashes, invisible characters and ANSI colours."""
    return unicodedata.normalize("NFKC", strip_colour_codes(text)).translate(_NORMALIZATION_TABLE)


def strip_colour_codes(text: str) -> str:
    return _COLOUR_CODE.sub("", text)


def strip_comment(text: str) -> str:
    return _COMMENT.split(text, 1)[0] if "#" in text else text


def parse_cards(text: str) -> tuple[list[ParsedCard], list[str]]:
    """Return the cards and the invalid tokens in normalized `text`. Cards in brackets are face down."""
    text = _LONG_CARD_NAME.sub(_abbreviate_card_name, _SPACED_COUNT.sub(r"\1x", text))
    text = (_SUIT_FIRST if text.lstrip(" \t<[(")[:1] in "♠♥♦♣" else _RANK_FIRST).sub(r"\1\2", text)
    cards: list[ParsedCard] = []
    invalid_tokens: list[str] = []
    is_bracketed = False
    for token in _TOKEN.findall(text):
        if token in "<[(>])":
            is_bracketed = token in "<[("
        elif token_cards := _parse_token(token.upper().rstrip(".")):
            cards += [(card, is_bracketed or card == UNKNOWN) for card in token_cards]
        else:
            invalid_tokens.append(token)
        if len(cards) > MAX_CARDS or len(invalid_tokens) > MAX_CARDS:
            break
    return cards, invalid_tokens


def parse_cards_or_numeric_ranks(text: str) -> tuple[list[ParsedCard], list[str]]:
    """Parse `text` as `parse_cards` does, but with 1 and 11 to 13 as ranks if it holds only ranks."""
    cards, invalid_tokens = parse_cards(text)
    if invalid_tokens and _NUMERIC_RANKS.keys() >= set(invalid_tokens) and not has_suited_card(cards):
        return parse_cards(_TOKEN.sub(lambda token: _NUMERIC_RANKS.get(token[0], token[0]), text))
    return cards, invalid_tokens


def has_suited_card(cards: Iterable[ParsedCard]) -> bool:
    return any(0 <= card < SUITLESS for card, _ in cards)


def normalize_face_down_counts(text: str) -> str:
    """Replace each count of face-down cards in normalized `text`, such as `5 hidden`, with `??x5`."""

    def format_marker(match: re.Match[str]) -> str:
        count = (match[1] or match[2] or match[3]).lower()
        count = str(_COUNT_NAMES.index(count)) if count in _COUNT_NAMES else count
        return f" ??x{count} " if int(count) else " "

    return _FACE_DOWN_COUNT.sub(format_marker, text)


def remove_separator_dashes(pile: list[ParsedCard]) -> list[ParsedCard]:
    """Return `pile` without the gaps that are separators between cards, as in `5D - 5S`."""
    if (GAP, False) not in pile:
        return pile
    return [
        parsed_card
        for index, parsed_card in enumerate(pile)
        if parsed_card[0] != GAP or not (0 < index < len(pile) - 1 and pile[index - 1][0] != GAP)
    ]


def parse_suits(text: str) -> list[int] | None:
    """Parse suit letters, symbols or names in normalized `text`; None if it contains anything else."""
    suits = []
    for token in _TOKEN.findall(text.upper()):
        if token.lower().rstrip("s") + "s" in SUIT_NAMES:
            token = token[0]
        if not set(token) <= _SUITS.keys():
            return None
        suits += [_SUITS[letter] for letter in token]
    return suits


def is_card_like(token: str) -> bool:
    """Return whether the invalid `token` is probably a card that is misspelt or in another language."""
    return bool(_CARD_LIKE.fullmatch(token.upper()))


def explain_invalid_card(token: str) -> str:
    """Return the error message for a `token` that is not a card, with a suggested correction."""
    if not token.strip("*.•·xX"):
        return f"{quote_text(token)} is not a card; write ?? for a face-down one, or -- for a gap"
    if token == "0":
        return "'0' is not a card; write 10 or T for a ten, and count ranks from 1 or A"
    if _JOINED_RANKS.fullmatch(token):
        return f"{quote_text(token)} is not a card; put a space between ranks that have no suits"
    if re.search("â(?:TM|\x99)", token):  # a UTF-8 suit symbol that was decoded as a legacy encoding
        return f"{quote_text(token)} is garbled, as the file mixes encodings; save the file as UTF-8"
    if len(token) > 3 and not is_card_like(token):
        return f"{quote_text(token)} is not a card, such as QH or 10S; a comment begins with #"
    return (
        f"{quote_text(token)} is not a card. Write a rank (A, 2 to 10 or T, J, Q, K) and then a suit "
        "(S spades, H hearts, D diamonds, C clubs), as in QH; in other languages a letter such as "
        "D or K can be a rank or a suit, so other spellings are not guessed"
    )


def explain_wrong_pack(cards: Counter[int], surplus: Iterable[int], missing: Counter[int]) -> str:
    """Return the error message that lists the `surplus` and `missing` cards; `cards` counts the input."""
    count_labels = {1: "not in this pack", 2: "twice"}
    surplus_names = [
        f"{CARD_NAMES[card]} ({count_labels.get(cards[card], f'{cards[card]} times')})"
        for card in sorted(surplus)
    ]
    missing_names = [CARD_NAMES[card] for card in sorted(missing.elements())]
    names_by_kind = {"surplus": surplus_names, "missing": missing_names}
    return "wrong pack: " + "; ".join(
        f"{kind} {' '.join(names)}" for kind, names in names_by_kind.items() if names
    )


def _abbreviate_card_name(match: re.Match[str]) -> str:
    """Return the rank symbol and the suit's initial for a `match` of a card's full name."""
    rank = match[1].lower()
    return (RANKS[RANK_NAMES.index(rank)] if rank in RANK_NAMES else rank) + match[2][0]


def _parse_token(token: str) -> list[int]:
    """Return the cards that the upper-case `token` denotes; empty if it is invalid."""
    if token in _SPELLINGS:
        return [_SPELLINGS[token]]
    if match := _REPEATED_UNKNOWN.fullmatch(token):
        return [UNKNOWN] * int(match[1] or match[2])
    if "-" in token.strip("-"):
        parts = [_parse_token(part) for part in token.split("-")]
        return [card for part in parts for card in part] if all(parts) else []
    names = _SUITED_CARD.findall(token)
    return [SUITED_SPELLINGS[name] for name in names] if "".join(names) == token else []
