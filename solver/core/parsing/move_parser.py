"""Parsing of typed move lists."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from solver.core.cards import CARD_NAMES, KING, RANK_NAMES
from solver.core.errors import InputError
from solver.core.parsing.card_parser import SUITED_SPELLINGS, UNAMBIGUOUS_CARD, normalize_text, strip_comment
from solver.core.parsing.files import (
    MAX_CARDLESS_LINES,
    SkippedLines,
    enumerate_lines,
    prefix_errors,
    quote_text,
)

MAX_MOVES = 100_000

_JOINER = re.compile(r" ?(\+|-+>?|(?<![A-Za-z])>) ?")  # but not the > of <QH>
_COUNT = re.compile(r"(?<=[0-9]) ?[x*] ?(?=[0-9])", re.I)
_TOKEN = re.compile(r"[^\s,;|\[\]]+")
_NUMBERING = re.compile(r"[0-9]+[.):]|moves?:|solution:|[-*=_]+")
_NUMBERED_LINE = re.compile(
    r"\W*(?:(?:move|step) ?)?[0-9]+(?:[.):](?![0-9])|\s*(?:- |[,;\t|])\s*[^\W\d])", re.I
)
_DIGITS = re.compile("[0-9]{1,3}")
_PROSE_WORD = re.compile(r"\b[^\W\d_]{3,}\b")
_COLUMN = re.compile(rf"(?<![0-9])(?:10|[1-9])(?![0-9])|\b(?:{'|'.join(RANK_NAMES[1:10])}|one)\b", re.I)
_COURT_NAME = re.compile(r"\b(?:ace|jack|queen|king)\b", re.I)
_MOVE_VERB = re.compile(r"\W*(?:turn|flip|move|shift|put|remove|pair)\b", re.I)
_TITLE_NUMBER = re.compile(  # a count or date in a title: `deal 17` (not `deal 3-7`), `2 suits`
    r"\b(?:seed|deal|game) ?[0-9]+\b(?![ ]?[-+>.)])(?! times)|\b(?:seed|deal|game) ?[0-9]+\.?\s*$"
    r"|\b\w{1,5}[ -](?:suits?|moves|pass(?:es)?)\b|\b[0-9]{4}-[0-9]+-[0-9]+|\b[0-9]+:[0-9]{2}\b"
    r"|\b[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}\b",
    re.I,
)


def parse_moves(texts: Iterable[str], move_examples: tuple[str, ...]) -> list[str]:
    """Parse the lines `texts` into moves in canonical notation, without checking their legality.

    `move_examples` has one example of each valid syntax. Titles before the first move are skipped.
    """
    moves, skipped, title = list[str](), SkippedLines(), None
    for line_number, text in enumerate_lines(texts):
        if line_number > MAX_MOVES + MAX_CARDLESS_LINES:
            raise InputError(f"line {line_number}: the file is longer than the limit of {MAX_MOVES:,} moves")
        if not moves and _is_title(text, move_examples):
            title = title or (line_number, text)
            skipped.add(line_number, text)
        else:
            with prefix_errors(f"line {line_number}"):
                append_moves(moves, text, move_examples)
    if title and not moves:  # a title is valid only before moves
        with prefix_errors(f"line {title[0]}"):
            append_moves(moves, title[1], move_examples)
    skipped.report()
    return moves


def append_moves(moves: list[str], text: str, move_examples: tuple[str, ...]) -> None:
    """Parse the line `text`, and append its moves to `moves`."""
    tokens = split_move_tokens(text)
    if len(moves) + len(tokens) > MAX_MOVES:
        raise InputError(f"the game is longer than the limit of {MAX_MOVES:,} moves")
    try:
        require_joined_pairs(tokens, move_examples)
        moves += [parse_move_token(token, move_examples) for token in tokens]
    except InputError as error:
        raise InputError(f"{error}; a comment begins with #") from None


def is_move_continuation(text: str, previous_line: str, move_examples: tuple[str, ...]) -> bool:
    """Return whether `text` continues a saved game's moves. Bare cards begin the next deal instead."""
    is_adjacent = bool(strip_comment(previous_line).strip())
    text = normalize_text(strip_comment(text))
    moves = [
        token for token in split_move_tokens(_TITLE_NUMBER.sub(" ", text)) if _is_move(token, move_examples)
    ]
    cards = [SUITED_SPELLINGS[move.upper()] for move in moves if move.upper() in SUITED_SPELLINGS]
    if not text.strip(" \t,;|") or len(cards) < len(moves):
        return True
    if cards:
        return (
            is_adjacent
            and len(cards) == len(split_move_tokens(text))
            and {card % 13 for card in cards} == {KING}
        )
    is_prose = _PROSE_WORD.search(text) and not UNAMBIGUOUS_CARD.search(text) and not re.search("[:?{]", text)
    is_next = is_adjacent or bool(_NUMBERED_LINE.match(text))
    return is_next and bool(is_prose) and not _is_title(text, move_examples)  # reject it, do not skip it


def require_joined_pairs(tokens: list[str], move_examples: tuple[str, ...]) -> None:
    """Raise `InputError` if, in a pairing game, two adjacent `tokens` are cards other than kings."""
    for pair in pairwise(tokens) if "CARD+CARD" in _get_move_shapes(move_examples) else ():
        if all(SUITED_SPELLINGS.get(token.upper(), KING) % 13 != KING for token in pair):
            raise InputError(f"a pair is written with a +, as {_normalize_move('+'.join(pair))}")


@lru_cache(maxsize=4096)
def parse_move_token(token: str, move_examples: tuple[str, ...]) -> str:
    """Return `token` in canonical notation; raise `InputError` if its syntax is not in `move_examples`."""
    if not _is_move(token, move_examples):
        raise InputError(f"{quote_text(token)} is not a move; write moves like {', '.join(move_examples)}")
    return _normalize_move(token)


def split_move_tokens(text: str) -> list[str]:
    """Split the line `text` into one token per move, dropping comments and numbering such as `12.`."""
    text = normalize_text(strip_comment(text)).strip().removeprefix("- ")
    text = _COUNT.sub("x", _JOINER.sub(lambda joiner: "+" if joiner[1] == "+" else "-", text))
    return [token.rstrip(".") for token in _TOKEN.findall(text) if not _NUMBERING.fullmatch(token.lower())]


def _is_move(token: str, move_examples: tuple[str, ...]) -> bool:
    return _get_move_shape(_normalize_move(token)) in _get_move_shapes(move_examples)


def may_describe_moves(text: str, move_examples: tuple[str, ...]) -> bool:
    """Return whether normalized `text` may be moves in any notation.

    It may if it names a move, a card or two columns, opens with a verb of play, or has no word at all.
    """
    tokens = split_move_tokens(rest := _TITLE_NUMBER.sub(" ", text))
    return bool(
        (_NUMBERED_LINE.match(text) and _NUMBERED_LINE.match(rest))
        or _MOVE_VERB.match(text)
        or (re.search(r"\w", rest) and not _PROSE_WORD.search(text))
        or any(_is_move(token, move_examples) for token in tokens if token.upper() not in SUITED_SPELLINGS)
        or UNAMBIGUOUS_CARD.search(rest)
        or len(_COLUMN.findall(rest)) > 1
        or _COURT_NAME.search(rest)
    )


def _is_title(text: str, move_examples: tuple[str, ...]) -> bool:
    """Return whether the line is prose that cannot mean moves."""
    text = normalize_text(strip_comment(text))
    return (
        len(split_move_tokens(text)) > 1
        and bool(_PROSE_WORD.search(text))
        and not may_describe_moves(text, move_examples)
    )


@cache
def _get_move_shapes(move_examples: tuple[str, ...]) -> set[str]:
    return set(map(_get_move_shape, move_examples))


def _normalize_move(token: str) -> str:
    """Return `token` with canonical card names if it consists of cards, and otherwise in lower case."""
    parts = token.upper().split("+")
    if all(part in SUITED_SPELLINGS for part in parts):
        return "+".join(CARD_NAMES[SUITED_SPELLINGS[part]] for part in parts)
    return token.lower()


def _get_move_shape(move: str) -> str:
    """Return the syntax of `move`, with `CARD` for each card and `0` for each number."""
    return "+".join(
        "CARD" if part in SUITED_SPELLINGS else _DIGITS.sub("0", part) for part in move.split("+")
    )
