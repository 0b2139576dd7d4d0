"""The streaming parser that splits text or JSON into `ParsedDeal`s."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from solver.core.errors import InputError
from solver.core.parsing.card_parser import GAP, MAX_CARDS, SUITLESS, explain_invalid_card, has_suited_card
from solver.core.parsing.diagnostics import LineError, NoteHandler, ParserNote, log_note
from solver.core.parsing.files import SkippedLines, quote_text
from solver.core.parsing.json_deals import is_json_start, parse_json_deals
from solver.core.parsing.move_parser import may_describe_moves
from solver.core.parsing.parsed_deal import ParsedDeal, ParsedLine, TextSchema
from solver.core.parsing.saved_game import SAVED_LABELS, apply_saved_line
from solver.core.parsing.tokenizer import (
    create_ambiguous_title_error,
    create_misplaced_title_error,
    create_unknown_label_error,
    is_ambiguous_title,
    reject_labelled_line,
    tokenize_lines,
)

_JSON_LOOKAHEAD_LINES = 100  # JSON must begin within this many lines
_MAX_TITLES_AFTER_MOVES = 5  # lines; more are treated as a list of moves
_NUMBER = re.compile(r"[^\w♠♥♦♣]*+[0-9]++[^\w♠♥♦♣]*+")
_STOCK_ROW = re.compile(r"(?:deal |row |round )?([1-9])")


def parse_deals(
    texts: Iterable[str], schema: TextSchema, on_note: NoteHandler = log_note
) -> Iterator[ParsedDeal]:
    """Yield each deal in the lines `texts`, then pass the notes, such as skipped lines, to `on_note`.

    Raise only `InputError`, with the line number.
    """
    remaining_lines, skipped, notes, deal = iter(texts), SkippedLines(), set[ParserNote](), None
    first_lines = list(islice(remaining_lines, _JSON_LOOKAHEAD_LINES))
    parse = parse_json_deals if any(map(is_json_start, first_lines)) else _parse_text_deals
    for deal in parse(chain(first_lines, remaining_lines), schema, skipped):
        yield deal
        notes.update(deal.notes)
    if deal is None:
        raise InputError(
            "no deal in the file" + f"; it could not read {skipped.first_description}" * bool(skipped.count)
        )
    skipped.report(on_note)
    for parser_note in sorted(notes):
        on_note(parser_note)


def _parse_text_deals(
    texts: Iterable[str], schema: TextSchema, skipped: SkippedLines
) -> Iterator[ParsedDeal]:
    """Group the tokenized lines into deals, and record each title in `skipped`."""
    previous_deal = None  # not yielded yet, since rules and moves may follow it
    titles: list[ParsedLine] = []  # the first few after `previous_deal`; another deal must follow them
    deal, label, blank_lines = ParsedDeal(1), "", deque[int](maxlen=30)
    for line in _classify_lone_numbers(tokenize_lines(texts, schema, skipped, blank_lines)):
        if label == "stock" and _is_numbered_stock_row(line, deal, schema):
            line.label, line.has_unknown_prefix = "", False
        if line.has_unknown_prefix and 0 < deal.card_count <= schema.pack_size - len(line.cards):
            raise create_unknown_label_error(line.number, f"{line.prefix}:", schema.labels.values())
        if line.is_title:
            if (deal.card_count or deal.number > 1) and not line.is_heading:
                reject_labelled_line(line.number, line.text, schema.labels.values())
            skipped.add(line.number, line.text)
        if _is_past_deal(line, deal, schema):
            is_truncated = (line.is_title or line.has_unknown_prefix) and deal.card_count < schema.pack_size
            deal.truncating_line = line.number if is_truncated else None
            deal.blank_lines = tuple(blank_lines)
            _reject_ambiguous_title(deal, schema, line if is_ambiguous_title(line) else deal.ambiguous_title)
            previous_deal, deal, label = deal, ParsedDeal(deal.number + 1), ""
        if line.is_title:
            deal.ambiguous_title = line if is_ambiguous_title(line) else deal.ambiguous_title
            if previous_deal and len(titles) <= _MAX_TITLES_AFTER_MOVES:
                titles.append(line)
                _check_titles_after_moves(titles, previous_deal, schema)
        elif line.label in SAVED_LABELS:
            _reject_ambiguous_title(deal, schema, deal.ambiguous_title)
            _require_no_title(titles)
            apply_saved_line(previous_deal, line, schema)
        elif line.label or line.cards or line.invalid_tokens:
            if previous_deal:
                if _is_deal_continuation(line, previous_deal, schema):
                    _require_no_title(titles)
                yield previous_deal
                titles.clear()
            previous_deal, label = None, line.label if line.label or label in schema.setting_labels else label
            _add_line(line, label, deal, schema)
    _reject_ambiguous_title(deal, schema, deal.ambiguous_title)
    _require_no_title(titles)
    if previous_deal:
        yield previous_deal
    if deal.card_count or len(deal.sections) > (deal.number == 1):  # one label alone is only a heading
        deal.blank_lines = blank_lines
        yield deal


def _require_no_title(titles: list[ParsedLine]) -> None:
    if titles:
        raise create_misplaced_title_error(titles[0].number, titles[0].text)


def _check_titles_after_moves(titles: list[ParsedLine], previous: ParsedDeal, schema: TextSchema) -> None:
    """Raise `InputError` if `titles` may be moves of the `previous` game, in an unknown notation."""
    if "moves" not in previous.saved_labels:
        return
    is_too_long = len(titles) > _MAX_TITLES_AFTER_MOVES
    line = titles[0 if is_too_long else -1]
    if is_too_long or may_describe_moves(line.text, schema.move_examples):
        raise LineError(
            line.number,
            f"{quote_text(line.text.strip())} follows 'moves:' but is not a move; "
            f"write moves like {', '.join(schema.move_examples)}; a comment begins with #",
        )


def _is_deal_continuation(line: ParsedLine, previous: ParsedDeal, schema: TextSchema) -> bool:
    """Return whether `line` is a pile that the `previous` deal lacks, so that it begins no other deal."""
    is_pile = (
        line.label and line.label not in schema.setting_labels and line.label not in schema.opening_labels
    )
    return bool(is_pile and previous.truncating_line) and line.label not in previous.sections


def _is_numbered_stock_row(line: ParsedLine, deal: ParsedDeal, schema: TextSchema) -> bool:
    """Return whether `line` is the next row of the stock, as `2: ...` or `Deal 2: ...`.

    A complete deal holds whole runs of 13 cards, and one that lacks rows of its stock never does.
    """
    if not (schema.stock_sizes and deal.card_count % 13 and line.cards and len(deal.sections) > 1):
        return False
    rows = [row for row in deal.sections["stock"] if row.cards]
    match = _STOCK_ROW.fullmatch(line.prefix)
    return match is not None and int(match[1]) == len(rows) + 1


def _reject_ambiguous_title(deal: ParsedDeal, schema: TextSchema, ambiguous_title: ParsedLine | None) -> None:
    """Raise `InputError` if `deal` lacks cards and has an `ambiguous_title`, which may hold them."""
    if ambiguous_title and deal.card_count < schema.pack_size:
        raise create_ambiguous_title_error(ambiguous_title)


def _classify_lone_numbers(lines: Iterable[ParsedLine]) -> Iterator[ParsedLine]:
    """Treat a number alone on a line as a rank among suitless cards, and as a title among suited ones."""
    pending_number = nearest_card_line = possible_apex = None
    for line in chain(lines, [None]):
        is_number = line is not None and not line.label and bool(_NUMBER.fullmatch(line.text))
        if (
            possible_apex
            and line
            and len(line.cards) == 2
            and not (line.prefix or has_suited_card(line.cards))
        ):
            # The preceding `1` was an ace at the apex, not a row number.
            yield ParsedLine(possible_apex.number, "", "A", [(SUITLESS, False)], [])
        possible_apex = line if line and line.prefix == "1" and not (line.label or line.cards) else None
        if line and line.cards and not (is_number and pending_number is None):
            nearest_card_line = line
        if pending_number:
            has_suits = nearest_card_line is None or has_suited_card(nearest_card_line.cards)
            yield (
                ParsedLine(pending_number.number, "", pending_number.text, [], [], is_title=True)
                if has_suits
                else pending_number
            )
        pending_number = line if is_number else None
        if line and not pending_number:
            yield line


def _is_past_deal(line: ParsedLine, deal: ParsedDeal, schema: TextSchema) -> bool:
    """Return whether `line` comes after the last card of `deal`."""
    if line.label in SAVED_LABELS:
        return bool(deal.sections)
    if line.is_title or line.has_unknown_prefix or not deal.card_count:
        return bool(deal.card_count)
    if line.label in schema.opening_labels:
        return "" in deal.sections or not schema.opening_labels.isdisjoint(deal.sections)
    if line.label:
        return line.label in deal.sections
    # A long line that would overflow a short deck is the next deck, not the rest of this one.
    overflows = (
        len(line.cards) > schema.pack_size // 2 and deal.card_count + len(line.cards) > schema.pack_size
    )
    return bool(line.cards) and (deal.card_count >= schema.pack_size or overflows)


def _add_line(line: ParsedLine, label: str, deal: ParsedDeal, schema: TextSchema) -> None:
    """Append `line` to the section `label` of `deal`, rejecting invalid cards and repeated settings."""
    if line.label and line.label in deal.sections:  # before any card: the first was a heading
        if label in schema.setting_labels:
            raise deal.create_error(f"'{label}:' is given twice", line)
        del deal.sections[label]
    section = deal.sections.setdefault(label, [])
    section.append(line)
    if label in schema.setting_labels:
        return
    if line.invalid_tokens:
        raise deal.create_error(explain_invalid_card(line.invalid_tokens[0]), line)
    if max(len(line.cards), len(section)) > MAX_CARDS:
        raise deal.create_error(f"more than {MAX_CARDS:,} cards; a deal's last card must end its line", line)
    deal.card_count += len(line.cards) - line.cards.count((GAP, False))
