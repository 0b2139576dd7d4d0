"""The streaming parser of JSON deals: one object, a list of objects, or concatenated objects."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

import ijson

from solver.core.errors import InputError
from solver.core.parsing.card_parser import GAP, ParsedCard, explain_invalid_card, normalize_text, parse_cards
from solver.core.parsing.diagnostics import DealError, LineError
from solver.core.parsing.files import SkippedLines, quote_text
from solver.core.parsing.move_parser import MAX_MOVES, append_moves
from solver.core.parsing.parsed_deal import ParsedDeal, ParsedLine, TextSchema
from solver.core.parsing.saved_game import parse_rules
from solver.core.parsing.tokenizer import create_misplaced_title_error, reject_labelled_line

MAX_DEPTH = 50
MAX_VALUES = 2 * MAX_MOVES  # per deal

_CHUNK_SIZE = 2**16  # bytes parsed at once, since a whole list of deals may be one line
_JSON_START = re.compile(r"""[\[\s]*+\{\s*+(?:["'}/#]|$)""")
_BEFORE_COMMENT = re.compile(r'(?:"(?:[^"\\]|\\.)*+"?|[^"#/]|/(?!/))*+')


def is_json_start(line: str) -> bool:
    return bool(_JSON_START.match(line))


def parse_json_deals(texts: Iterable[str], schema: TextSchema, skipped: SkippedLines) -> Iterator[ParsedDeal]:
    """Yield each deal in the JSON lines `texts`, and record the titles between them in `skipped`."""
    for deal_number, (line_number, data) in enumerate(_iter_objects(texts, skipped), 1):
        parsed_deal = ParsedDeal(deal_number)
        try:
            _populate_deal(parsed_deal, line_number, data, schema)
        except InputError as error:
            raise DealError(str(error), deal_number, (line_number, line_number)) from None
        yield parsed_deal


@lru_cache(maxsize=256)
def parse_card(name: str) -> ParsedCard:
    """Parse the JSON string `name`, which must be exactly one card."""
    cards, invalid_tokens = parse_cards(normalize_text(name))
    if invalid_tokens or len(cards) != 1:
        raise InputError(explain_invalid_card(name))
    return cards[0]


def parse_pile(pile: Any, parse: Callable[[str], ParsedCard] = parse_card) -> list[ParsedCard]:
    """Convert each card in the JSON list `pile` with `parse`; null is an empty slot."""
    if not isinstance(pile, list | None):
        raise InputError(f"a pile must be a list of cards, not {quote_text(str(pile))}")
    return [(GAP, False) if name is None else parse(str(name)) for name in pile or ()]


def parse_settings(data: Mapping[str, Any], labels: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield (label, normalized text) for each of `labels` that has a value in `data`."""
    return (
        (label, text) for label in labels if (text := normalize_text(" ".join(_to_tokens(data.get(label)))))
    )


def _populate_deal(
    parsed_deal: ParsedDeal, line_number: int, data: dict[str, Any], schema: TextSchema
) -> None:
    """Fill the sections, rules, id and moves of `parsed_deal` from the JSON object `data`."""
    deal = data["deal"] if isinstance(data.get("deal"), dict) else data  # as in a list of graded deals
    if normalize_text(str(deal.get("game") or schema.game)).strip(" .").lower() != schema.game:
        raise InputError(f"this is a deal of {quote_text(str(deal['game']))}, not of {schema.game}")
    for label, contents in schema.parse_json_object(deal):
        text, cards = (contents, []) if isinstance(contents, str) else ("", contents)
        parsed_deal.sections.setdefault(label, []).append(ParsedLine(line_number, label, text, cards, []))
    parsed_deal.rules = parse_rules(schema, deal.get("rules"))
    if (deal_id := data.get("id", deal.get("id"))) is not None:
        parsed_deal.id = json.loads(json.dumps(deal_id, default=_convert_decimal))
    if data.get("moves") is not None:  # null is a missing value, not a game resigned before any move
        parsed_deal.saved_labels.add("moves")
    for token in _to_tokens(data.get("moves")):
        append_moves(parsed_deal.moves, token, schema.move_examples)


def _convert_decimal(number: Decimal) -> float | str:
    """Convert ijson's non-integer `number` to a float, or to text if it would overflow."""
    return float(number) if math.isfinite(number) else str(number)


def _to_tokens(value: Any) -> list[str]:
    """Convert a JSON scalar or list to strings, omitting nulls and a trailing `.0`."""
    tokens = value if isinstance(value, list) else [value]
    return [str(token).removesuffix(".0") for token in tokens if token is not None]  # as pandas may write 2


def _iter_objects(texts: Iterable[str], skipped: SkippedLines) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the number of the first line and the content of each outermost object."""
    builder, line_number, title = _ObjectBuilder(), 0, None
    for line_number, line in enumerate(texts, 1):
        text = _BEFORE_COMMENT.findall(line)[0] if "#" in line or "//" in line else line
        if not builder.stack and not text.lstrip().startswith(("{", "[")):
            _skip_title(line_number, text, skipped, is_after_deal=bool(builder.first_line))
            if builder.first_line and not title and re.search(r"\w", text):
                title = line_number, text
            continue
        title = None
        data = f"{text}\n".encode(errors="replace")
        for start in range(0, len(data), _CHUNK_SIZE):
            try:
                yield from builder.feed(line_number, data[start : start + _CHUNK_SIZE])
            except InputError as error:
                raise LineError(line_number, error) from None
    if builder.stack:
        raise LineError(line_number, "not valid JSON: a bracket is never closed")
    if title:
        raise create_misplaced_title_error(*title)


class _ObjectBuilder:
    """Builds objects from ijson's events, without accumulating the lists that enclose the deals."""

    def __init__(self) -> None:
        self.stack: list[Any] = []  # the unclosed objects and lists; None for a list of deals
        self.first_line, self._key, self._event_count = 0, "", 0
        self._id_depth = MAX_DEPTH  # keys below this depth are part of an "id", and are not normalized
        self._events = ijson.sendable_list()
        self._parser = ijson.basic_parse_coro(self._events, multiple_values=True)

    def feed(self, line_number: int, data: bytes) -> list[tuple[int, dict[str, Any]]]:
        """Parse the next chunk `data`, and return (first line number, object) for each deal that it ends."""
        self._parse(data)
        deals, container = [], self.stack[-1] if self.stack else None
        for event, value in self._events:
            if event in ("end_array", "end_map"):
                closed, container = self.stack.pop(), self.stack[-1] if self.stack else None
                if container is None and closed is not None:
                    deals.append((self.first_line, closed))
            elif event == "map_key":
                if len(self.stack) > self._id_depth:
                    self._key = value
                else:
                    self._key = _normalize_key(value)
                    self._id_depth = len(self.stack) if self._key == "id" else MAX_DEPTH
                if self._key in self.stack[-1]:
                    raise InputError(f"{quote_text(value)} is given twice")
            else:
                is_start_event = event in ("start_array", "start_map")
                if is_start_event:
                    value = {} if event == "start_map" else None if container is None else []
                if type(container) is list:
                    container.append(value)
                elif container is not None:
                    container[self._key] = value
                elif is_start_event:
                    self.first_line, self._event_count, self._id_depth = line_number, 0, MAX_DEPTH
                else:
                    raise InputError(f"{quote_text(str(value))} lies outside the JSON of any deal")
                if is_start_event:
                    self.stack.append(container := value)
                    if len(self.stack) > MAX_DEPTH:
                        raise InputError(f"the JSON is nested too deep; the limit is {MAX_DEPTH} levels")
        self._event_count += len(self._events)
        if self._event_count > MAX_VALUES:
            raise InputError(f"a deal has more than the limit of {MAX_VALUES:,} values")
        self._events.clear()
        return deals

    def _parse(self, data: bytes) -> None:
        try:
            self._parser.send(data)
        except ValueError, ArithmeticError, SystemError:  # ijson's C backend wraps the others in SystemError
            raise InputError("not valid JSON: a number is too long, or an escape is wrong") from None
        except ijson.JSONError as error:
            cause, *near = str(error).split("\n")[:2]
            context = f", near {quote_text(near[0].strip(), 70)}" if near else ""
            raise InputError(
                f"not valid JSON: {cause.rpartition('error: ')[2].rstrip('.')}{context}"
            ) from None


@lru_cache(maxsize=256)
def _normalize_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _skip_title(line_number: int, text: str, skipped: SkippedLines, is_after_deal: bool) -> None:
    """Record a line outside the JSON in `skipped`; raise `LineError` if it may be part of a deal."""
    if not text.strip(" \t,"):
        return
    cards, invalid_tokens = parse_cards(normalize_text(text))
    if len(cards) > len(invalid_tokens) or "{" in text or "}" in text or text.lower().startswith("moves"):
        raise LineError(line_number, f"{quote_text(text)} lies outside the JSON of any deal")
    if is_after_deal:
        reject_labelled_line(line_number, text)
    skipped.add(line_number, text)
