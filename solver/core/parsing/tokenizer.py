"""Classification of each line of text as a comment, a title, or cards with an optional label."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache

from solver.core.cards import UNKNOWN
from solver.core.errors import InputError
from solver.core.parsing.card_parser import (
    COMMON_SPELLINGS,
    GAP,
    SUITLESS,
    UNAMBIGUOUS_CARD,
    ParsedCard,
    has_suited_card,
    is_card_like,
    normalize_face_down_counts,
    normalize_text,
    parse_cards,
    parse_cards_or_numeric_ranks,
    parse_suits,
    strip_comment,
)
from solver.core.parsing.diagnostics import LineError
from solver.core.parsing.files import MAX_CARDLESS_LINES, SkippedLines, quote_text
from solver.core.parsing.parsed_deal import ParsedLine, TextSchema
from solver.core.parsing.saved_game import split_saved_labels

_ALPHANUMERIC_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_LONG_WORD = re.compile(r"[^\W\d_]{3}")
_BARE_LABELS = [  # with no colon: `column 3`, `draw pile`, `stock`, `3.`
    re.compile(rf"[\s,;|]*(?:{label})(?:[.)]|(?![^\s,;|]))", re.I)
    for label in ("[a-z]+ ?[0-9]{1,2}", "[a-z]+ [a-z]+", "[a-z]+", "[0-9]{1,2}")
]
_EMPTY_PILE = re.compile(r"\(?(?:empty|none|0)\)?", re.I)
_STOCK_SIZE = re.compile(r"([0-9]{1,3}) ?(?:(card|deal|row)s?)?(?: left| remaining| to go)?", re.I | re.A)
_MOVE = r"(?<![\w-])[0-9]{1,2}->?[0-9]{1,2}(?:x[0-9]+)?(?![\w-])"
_CARD_OR_MOVE = re.compile(f"{UNAMBIGUOUS_CARD.pattern}|{_MOVE}")
_LABELLED = re.compile(r"[^\W_].*?(?:=|:(?!//)(?<![0-9]:)|:(?![0-9/]))\W*\w")  # but no time or address
_PADDING = re.compile(r"[\s,;|\[\]]*")  # a spreadsheet's empty row, or the brackets of a list
_STRING_LIST_START = re.compile(r"""\[\s*["']""")
_LIST_BOUNDARY = re.compile(r"\]\s*,\s*\[")
_STRING_OR_BRACKET = re.compile(r"""("[^"]*"|'[^']*')|[\[\]]""")
_LONE_DOT = re.compile(r"(?<![^\s,;|])[.·](?![^\s,;|])")
_LEADING_DASH = re.compile(r"\s*-(?=\s+\S)")
_LONE_MOVE = re.compile(r"\W*(?:deal|draw|recycle)\s*", re.I)
_ONLY_MOVES = re.compile(rf"(?=.*-)(?:[\s,;|]*+(?:{_MOVE}|deal))++[\s,;|]*+", re.I)


def is_ambiguous_title(line: ParsedLine) -> bool:
    """Return whether `line` is a title that could also be a card or a move."""
    return line.is_title and bool(_CARD_OR_MOVE.search(line.text) or _LONE_MOVE.fullmatch(line.text))


def create_ambiguous_title_error(line: ParsedLine) -> InputError:
    return LineError(
        line.number,
        f"{quote_text(line.text.strip())} may be cards, moves or a title; put a label "
        "such as 'stock:' or 'moves:' before it, or # to make it a comment",
    )


def reject_labelled_line(line_number: int, text: str, labels: Iterable[str] = ()) -> None:
    """Raise `LineError` if `text` has a label, as in `redeals: 0`: it may apply to the preceding deal."""
    if _LABELLED.search(text[:200]):
        raise create_unknown_label_error(line_number, text, labels)


def create_unknown_label_error(line_number: int, text: str, labels: Iterable[str]) -> InputError:
    known_labels = ", ".join(f"'{label}:'" for label in dict.fromkeys(labels) if label[:1].isalpha())
    return LineError(
        line_number,
        f"{quote_text(text.strip())} is not understood; "
        + f"the labels are {known_labels} and 'rules:', and " * bool(known_labels)
        + "a comment begins with #",
    )


def create_misplaced_title_error(line_number: int, text: str) -> InputError:
    return LineError(
        line_number,
        f"{quote_text(text.strip())} is not understood; a title must stand directly before "
        "a deal, and a comment begins with #",
    )


def tokenize_lines(
    texts: Iterable[str], schema: TextSchema, skipped: SkippedLines, blank_lines: deque[int]
) -> Iterator[ParsedLine]:
    """Yield the significant lines of `texts`; a list of lists yields one line per inner list.

    Separator lines are recorded in `skipped`, and the numbers of blank lines in `blank_lines`.
    """
    cardless_line_count, next_number, follows_apex = 0, 1, False
    for line_number, saved_label, text in split_saved_labels(texts, schema):
        line = (
            ParsedLine(line_number, saved_label, text, [], [])
            if saved_label
            else _parse_common_line(line_number, text, schema)
        )
        cardless_line_count = 0 if line and text.strip() else cardless_line_count + 1
        if cardless_line_count > MAX_CARDLESS_LINES:
            raise LineError(line_number, f"more than {MAX_CARDLESS_LINES:,} consecutive lines have no card")
        if line:
            yield line
            continue
        if not text.strip():
            blank_lines.append(line_number)
        if not (text := strip_comment(text)):
            continue
        for part in _normalize_line(text, schema):
            if _is_separator_line(part):
                if not _PADDING.fullmatch(part):
                    skipped.add(line_number, part)
            elif not _is_column_header(part):
                prefix, rest = _split_label(part, schema, next_number, follows_apex)
                line = _parse_line(line_number, prefix, rest, part, schema)
                if follows_apex and not prefix and len(line.cards) == 2:  # so the rows have no numbers
                    next_number = 1
                follows_apex = not line.is_title and len(line.cards) + (prefix == "1") == 1
                cardless_line_count = 0 if line.cards else cardless_line_count
                if line.is_title or not line.label:
                    _reject_unlabelled_moves(line)
                if prefix and not line.is_title:
                    is_counting = prefix.isdecimal() and prefix in schema.labels and ":" not in part
                    next_number = int(prefix) + 1 if is_counting else 1
                yield line


def _normalize_line(text: str, schema: TextSchema) -> list[str]:
    """Normalize a line's characters and notation. Return one string, or one for each list in a list."""
    if not schema.stock_sizes:  # no columns, so a dot can only mark a removed card
        return [_LONE_DOT.sub("--", normalize_text(text))]
    if _STRING_LIST_START.search(text):  # the brackets of a program's list mark no face-down cards
        lists = (_STRING_OR_BRACKET.sub(r" \1", part) for part in _LIST_BOUNDARY.split(text))
        return ["empty" if _PADDING.fullmatch(part) else normalize_text(part) for part in lists]
    text = normalize_text(text)  # Freecell Solver begins a column with a colon
    return ["empty" if text.strip() == ":" else normalize_face_down_counts(text.removeprefix(":"))]


def _parse_common_line(line_number: int, text: str, schema: TextSchema) -> ParsedLine | None:
    """Parse a line of `COMMON_SPELLINGS` on the fast path; return None for any other line."""
    prefix, colon, rest = text.rpartition(":")
    label = schema.labels.get(prefix) if colon else ""
    try:
        cards = list(map(COMMON_SPELLINGS.__getitem__, rest.replace(",", " ").split()))
    except KeyError:
        return None
    if label is None or not cards:
        return None
    return ParsedLine(line_number, label, rest, cards, [], prefix=prefix)


def _is_separator_line(text: str) -> bool:
    """Return whether `text` is blank or only punctuation, such as `-----`."""
    return not _ALPHANUMERIC_TOKEN.search(text) and not parse_cards(text)[0]


def _is_column_header(text: str) -> bool:
    """Return whether `text` is the numbers from 1 to at least 7, in order."""
    tokens = _ALPHANUMERIC_TOKEN.findall(text[:200])
    return len(tokens) >= 7 and tokens == [str(column) for column in range(1, len(tokens) + 1)]


def _normalize_label(prefix: str) -> str:
    return " ".join(_ALPHANUMERIC_TOKEN.findall(prefix.lower()))


def _split_label(text: str, schema: TextSchema, next_number: int, follows_apex: bool) -> tuple[str, str]:
    """Split `text` into its normalized prefix, which may be a label, and the rest.

    A known label needs no colon. `next_number` is the expected number of a column or row.
    """
    prefix, *rest = re.split("[:=]", text, maxsplit=1)
    if rest and _normalize_label(prefix):
        return _normalize_label(prefix), rest[0]
    for match in filter(None, (pattern.match(text) for pattern in _BARE_LABELS)):
        key, remainder = _normalize_label(match[0]), text[match.end() :]
        if key.isdecimal():  # it may also be a rank
            if key not in ("1", str(next_number)):
                continue
            if schema.stock_sizes:
                return key, remainder[dash.end() :] if (dash := _LEADING_DASH.match(remainder)) else remainder
            if match[0][-1] in ".)" or _is_row_number(int(key), remainder, schema, follows_apex):
                return key, remainder
        elif key in schema.move_examples:  # `draw` is a label only before a pile
            cards, invalid_tokens = parse_cards_or_numeric_ranks(remainder)
            if key in schema.labels and len(cards) > 3 and not invalid_tokens:
                return key, remainder
        elif key in schema.labels and (
            schema.labels[key] in schema.setting_labels or not remainder.strip().isdecimal()
        ):
            return key, remainder
    return "", text


def _is_row_number(value: int, rest: str, schema: TextSchema, follows_apex: bool) -> bool:
    """Return whether a leading `value` numbers a pyramid's row or a deck, rather than being a rank."""
    cards, _ = parse_cards_or_numeric_ranks(rest)
    if not cards or has_suited_card(cards) or len(cards) == schema.pack_size:
        return True
    return len(cards) == value and not follows_apex


def _parse_line(line_number: int, prefix: str, rest: str, text: str, schema: TextSchema) -> ParsedLine:
    """Classify the line `text`, already split into `prefix` and `rest`, as cards or as a title."""
    label = schema.labels.get(prefix, "")
    line = ParsedLine(line_number, label, rest, *_parse_contents(rest, label, schema), prefix=prefix)
    is_heading = label in schema.opening_labels or text.lstrip().startswith("## ")
    title = ParsedLine(line_number, "", text, [], [], is_title=True, is_heading=is_heading)
    if prefix in schema.labels:
        is_setting = label in schema.setting_labels and (":" in text or parse_suits(rest) is not None)
        return title if not is_setting and _has_long_word(line) and _is_prose(line, schema) else line
    if not prefix:
        return title if _is_prose(line, schema) else line
    if suggestion := _suggest_label(prefix[:30].rstrip(" 0123456789"), tuple(schema.labels)):
        raise LineError(line_number, f"{quote_text(prefix)} is not a label; did you mean '{suggestion}:'?")
    is_short_pile = len(line.cards) == 3 and not line.invalid_tokens and has_suited_card(line.cards)
    line.has_unknown_prefix = is_short_pile or (len(line.cards) > 3 and not _is_prose(line, schema))
    return line if line.has_unknown_prefix else title


def _reject_unlabelled_moves(line: ParsedLine) -> None:
    """Raise `LineError` if `line` holds only moves, or is a title with several cards or moves."""
    if _ONLY_MOVES.fullmatch(line.text) or (line.is_title and len(_CARD_OR_MOVE.findall(line.text)) > 1):
        raise create_ambiguous_title_error(line)


def _parse_contents(text: str, label: str, schema: TextSchema) -> tuple[list[ParsedCard], list[str]]:
    """Return the cards and the invalid tokens after `label`, expanding `empty` and `3 deals`."""
    stripped = text.strip(" \t,;|.")
    if label and _EMPTY_PILE.fullmatch(stripped):
        return [], []
    if stripped.strip("()").lower() == "empty":
        return [(GAP, False)], []
    if label == "stock" and (match := _STOCK_SIZE.fullmatch(stripped)):
        count, unit = int(match[1]), (match[2] or "").lower()
        if unit != "card" and count < len(schema.stock_sizes):
            return [(UNKNOWN, True)] * schema.stock_sizes[count], []
        if unit == "card" or (not unit and (schema.stock_sizes or count > 10)):
            return [(UNKNOWN, True)] * count, []
    cards, invalid_tokens = parse_cards_or_numeric_ranks(text)
    suited = [card for card in cards if card[0] < SUITLESS]
    if len(suited) == schema.pack_size and not any(map(is_card_like, invalid_tokens)):
        return suited, []  # a whole pack, whatever other fields share its line
    return cards, invalid_tokens


def _has_long_word(line: ParsedLine) -> bool:
    return any(map(_LONG_WORD.search, line.invalid_tokens))


def _is_prose(line: ParsedLine, schema: TextSchema) -> bool:
    """Return whether most tokens of `line` are not cards. Numbers, as in `Deal 7`, may not be ranks."""
    if line.cards and set(line.invalid_tokens) == {"0"}:  # ranks, with 0 for a ten
        return False
    card_like_count = sum(map(is_card_like, line.invalid_tokens))
    word_count = len(line.invalid_tokens) - card_like_count
    rank_count = sum(card >= SUITLESS for card, _ in line.cards)
    card_count = sum(GAP < card < SUITLESS for card, _ in line.cards) + card_like_count
    if rank_count <= 3 and (
        _has_long_word(line) or (not schema.allows_suitless_ranks and rank_count and word_count)
    ):
        return word_count >= card_count
    return word_count > card_count + rank_count


@lru_cache(maxsize=256)
def _suggest_label(prefix: str, spellings: tuple[str, ...]) -> str | None:
    """Return the label of which `prefix` is a likely misspelling, so its line is not skipped as a title."""
    candidates = [spelling for spelling in spellings if spelling.isalpha() and len(spelling) > 3]
    return (
        next(iter(get_close_matches(prefix, candidates, 1, 0.8)), None) if prefix not in candidates else None
    )
