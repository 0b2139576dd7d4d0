"""Parsing of the `rules: ...` and `moves: ...` lines that follow the deal in a saved game."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from solver.core.errors import InputError
from solver.core.options import format_flags, parse_options, resolve_options
from solver.core.parsing.card_parser import normalize_text, strip_colour_codes, strip_comment
from solver.core.parsing.diagnostics import LineError
from solver.core.parsing.files import enumerate_lines, quote_text
from solver.core.parsing.move_parser import append_moves, is_move_continuation
from solver.core.parsing.parsed_deal import ParsedDeal, ParsedLine, TextSchema

_MORE_MOVES = "more moves"
SAVED_LABELS = ("rules", "moves", _MORE_MOVES)

_LABEL = re.compile(  # but `moves: 12` is a count
    r"""[\s"',;|]*+(moves|rules)"?\s*+[:=,;\t|](?![\s"',;|]*+[0-9]++[\s"',;|]*+$)""", re.I
)


def split_saved_labels(texts: Iterable[str], schema: TextSchema) -> Iterator[tuple[int, str, str]]:
    """Yield (line number, label, remaining text) for each line; the label is in `SAVED_LABELS` or ""."""
    names = "|".join(option.name for option in schema.rule_options if option.name != "suits")
    unlabelled_rule = re.compile(rf"\s*+(?:rules +)?((?:--)?(?:{names})\b.{{0,99}})$", re.I)
    label = previous_line = ""
    for line_number, text in enumerate_lines(texts):
        if "\x1b" in text:
            text = strip_colour_codes(text)
        if names and (match := unlabelled_rule.match(text)):
            _reject_unlabelled_rule(line_number, match[1], text, schema)
        if match := _LABEL.match(text):
            label = match[1].lower()
        elif label in ("moves", _MORE_MOVES) and is_move_continuation(
            text, previous_line, schema.move_examples
        ):
            label = _MORE_MOVES
        else:
            label = ""
        yield line_number, label, text[match.end() :] if match else text
        previous_line = text


def apply_saved_line(deal: ParsedDeal | None, line: ParsedLine, schema: TextSchema) -> None:
    """Add the rules or moves on `line` to the preceding `deal`, without checking the moves' legality."""
    if deal is None or line.label in deal.saved_labels - {_MORE_MOVES}:
        raise LineError(line.number, f"'{line.label}:' must follow a deal, and only once")
    deal.saved_labels.add(line.label)
    try:
        if line.label == "rules":
            deal.rules = parse_rules(schema, line.text)
        else:
            append_moves(deal.moves, line.text, schema.move_examples)
    except InputError as error:
        raise LineError(line.number, error) from None


def parse_rules(schema: TextSchema, raw_rules: object) -> dict[str, Any]:
    """Validate `raw_rules`: a JSON object, or text such as `overlap passes=3` or `--overlap --passes 3`."""
    if raw_rules in (None, "standard"):
        return {}
    if isinstance(raw_rules, Mapping):  # the JSON parser has removed the hyphens from its keys
        names = {option.name.replace("-", ""): option.name for option in schema.rule_options}
        overrides: dict[str, Any] = {names.get(key, str(key)): value for key, value in raw_rules.items()}
    else:
        text = re.sub(r"[,;|]|--|\.\s*$", " ", normalize_text(strip_comment(str(raw_rules)))).lower()
        for option in schema.rule_options:
            if not isinstance(option.default, bool):
                text = re.sub(rf"\b{option.name}[\s=:]+", f"{option.name}=", text)
        overrides = parse_options(text)
    try:
        rules = resolve_options(schema.rule_options, overrides, schema.game)
    except InputError as error:
        raise InputError(f"in the rules, {error}") from None
    return {name: rules[name] for name in overrides}


def _reject_unlabelled_rule(line_number: int, rule: str, text: str, schema: TextSchema) -> None:
    """Raise `LineError` if `rule` is a valid rule, such as `Passes 3`, lest it be skipped as a title."""
    rules = {}
    with suppress(InputError):
        rules = parse_rules(schema, rule)
    if rules:
        raise LineError(
            line_number,
            f"{quote_text(text.strip())} looks like a rule; give {format_flags(rules)} as an "
            "option, or put it after the deal on a line that begins with 'rules:'",
        )
