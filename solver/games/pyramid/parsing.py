"""Construction and validation of Pyramid positions from parsed text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate
from typing import Any

from solver.core.cards import CARD_NAMES, RANKS, SUITS, UNKNOWN
from solver.core.errors import InputError
from solver.core.messages import Message
from solver.core.options import UNLIMITED, OptionValues
from solver.core.parsing.card_parser import GAP, SUITLESS, explain_wrong_pack
from solver.core.parsing.diagnostics import ParserNote
from solver.core.parsing.json_deals import parse_pile, parse_settings
from solver.core.parsing.parsed_deal import ParsedDeal, SectionContents, TextSchema
from solver.games.pyramid.rules.goals import REMOVAL_POINTS, ROW_POINTS, parse_goal
from solver.games.pyramid.rules.notation import COUNTER_DEFAULTS
from solver.games.pyramid.rules.position import DECK, PYRAMID_SIZE, ROW_COUNT, Position
from solver.games.pyramid.rules.referee import COVER_INDICES, RULE_OPTIONS, is_consistent

_ROW_ENDS = tuple(accumulate(range(1, ROW_COUNT + 1)))
_LABELS = {
    **dict.fromkeys(("pyramid", "tableau", "table"), "pyramid"),
    **dict.fromkeys(("stock", "talon", "draw", "draw pile", "stock pile"), "stock"),
    **dict.fromkeys(("waste", "waste pile", "discard pile", "discard", "discards"), "waste"),
    **dict.fromkeys(("gone", "removed"), "gone"),
    "deck": "deck",
    **{label: label for label in COUNTER_DEFAULTS},
    **{spelling: "" for row in range(1, ROW_COUNT + 1) for spelling in (f"{row}", f"row {row}")},
}
_JSON_PILES = {  # JSON keys are normalized to have no spaces
    spelling.replace(" ", ""): label
    for spelling, label in _LABELS.items()
    if label and label not in COUNTER_DEFAULTS
}
_NUMERIC_FACE_RANK = re.compile(r"(?<!\w)1[1-3](?!\w)")


@cache
def build_text_schema(game: str, move_forms: tuple[str, ...]) -> TextSchema:
    """Return the labels and settings that the parser accepts for Pyramid."""
    openers, settings = frozenset({"pyramid"}), frozenset(COUNTER_DEFAULTS)
    return TextSchema(
        game, RULE_OPTIONS, move_forms, len(DECK), _LABELS, openers, settings, _iter_json_sections
    )


def build_position(parsed_deal: ParsedDeal) -> Position:
    """Return the position in `parsed_deal`, with the checks that do not depend on the rules.

    A saved game lists its rules after its cards, so `validate_against_rules` runs later.
    """
    _resolve_deck_label(parsed_deal)
    _assign_suits(parsed_deal)
    return _assemble_position(parsed_deal)


def validate_against_rules(position: Position, rules: OptionValues) -> None:
    """Raise `InputError` if `position` cannot occur under `rules`."""
    if rules["passes"] != UNLIMITED and position.pass_number > rules["passes"]:
        template = "this is pass {number}, but {name:option} is {limit}"
        raise InputError(Message(template, number=position.pass_number, name="passes", limit=rules["passes"]))
    removed_count = len(position.list_unseen_cards()) - position.unknown_count + len(position.gone)
    if removed_count and not is_consistent(position, rules["faces"]):
        template = "with {rules:options}, the missing cards do not make kings and pairs"
        raise InputError(Message(template, rules={"faces": rules["faces"]}))
    if position.score or position.collected:
        _check_progress(position, removed_count, rules)


def _check_progress(position: Position, removed_count: int, rules: OptionValues) -> None:
    """Reject a `score` or `collected` that `removed_count` removed cards cannot have earned.

    A challenge's heading, such as `Score: 1200`, states the goal. Read as progress, it would be a false win.
    """
    goal = parse_goal(rules)
    if removed_count and not (goal and goal.get_progress(position) >= goal.amount):
        return
    rows = (position.pyramid[end - row : end] for row, end in enumerate(_ROW_ENDS, 1))
    row_points = sum(points for points, row in zip(ROW_POINTS, rows, strict=True) if set(row) == {None})
    for label, value, max_value, option in (
        ("score", position.score, removed_count * REMOVAL_POINTS + row_points, "goal-score"),
        ("collected", position.collected, removed_count, "goal-cards"),
    ):
        if value > max_value:
            explanation = (
                f"the cards that have left give at most {max_value}" if removed_count else "no card has left"
            )
            cause = f"'{label}: {value}' is what has been earned, but {explanation}"
            raise InputError(Message("{cause}; a goal is {option:option}", cause=cause, option=option))


def _iter_json_sections(data: Mapping[str, Any]) -> Iterator[SectionContents]:
    """Yield the (label, contents) sections of a JSON deal. A pile may be a list of rows."""
    if not (data.get("pyramid") or data.get("deck")):
        raise InputError('a JSON deal needs "pyramid"')
    for key in filter(data.__contains__, _JSON_PILES):
        label, pile = _JSON_PILES[key], data[key]
        has_rows = pile and isinstance(pile, list) and all(isinstance(row, list) for row in pile)
        yield from ((label, parse_pile(row)) for row in (pile if has_rows else [pile]))
    yield from parse_settings(data, COUNTER_DEFAULTS)


def _resolve_deck_label(parsed_deal: ParsedDeal) -> None:
    """Relabel a `deck:` section: as the stock if a pyramid is given, otherwise as the whole deal."""
    if parsed_deal.get_cards("deck"):
        label = "stock" if parsed_deal.get_cards("") or parsed_deal.get_cards("pyramid") else ""
        if label in parsed_deal.sections:
            raise parsed_deal.create_error("the stock is given twice", "deck")
        parsed_deal.sections[label] = parsed_deal.sections.pop("deck")


def _assign_suits(parsed_deal: ParsedDeal) -> None:
    """Assign suits in input order if no card has one. Reject a mix of cards with and without suits."""
    labels = [label for label in parsed_deal.sections if label not in COUNTER_DEFAULTS]
    lines = [line for label in labels for line in parsed_deal.sections[label]]
    cards = [card for line in lines for card, _ in line.cards if card >= 0]
    if max(cards, default=0) < SUITLESS:
        return
    if min(cards) < SUITLESS:
        line, rank = parsed_deal.find_first_suitless_card(labels)
        missing = " or ".join(CARD_NAMES[card] for card in range(rank, len(DECK), 13) if card not in cards)
        cause = f"{RANKS[rank]} has no suit, though other cards have"
        raise parsed_deal.create_error(f"{cause}; missing {missing}" if missing else cause, line)
    if _NUMERIC_FACE_RANK.fullmatch(size := parsed_deal.get_setting("stock") or "") and any(
        _NUMERIC_FACE_RANK.search(line.text) for line in lines if UNKNOWN not in dict(line.cards)
    ):
        cause = f"'stock: {size}' may be a count or a rank; write '{size} cards' or {RANKS[int(size) - 1]}"
        raise parsed_deal.create_error(cause, "stock")
    rank_counts = Counter[int]()
    for line in lines:
        for index, (card, is_face_down) in enumerate(line.cards):
            if card >= SUITLESS:
                if rank_counts[card] == len(SUITS):
                    raise parsed_deal.create_error(
                        f"wrong pack: this is the fifth {RANKS[card - SUITLESS]}", line
                    )
                line.cards[index] = (card - SUITLESS + 13 * rank_counts[card], is_face_down)
                rank_counts[card] += 1
    text = (
        "the cards have no suits, which play no part in Pyramid. So that moves can name them, "
        "those of each rank were given the suits S, H, D and C, in the order typed."
    )
    parsed_deal.notes.append(ParserNote("assigned_suits", text))


def _assemble_position(parsed_deal: ParsedDeal) -> Position:
    """Split the parsed cards into piles, validate them, and return the position."""
    pyramid_cards = _get_pile(parsed_deal, "") + _get_pile(parsed_deal, "pyramid")
    stock, waste, gone = (_get_pile(parsed_deal, label) for label in ("stock", "waste", "gone"))
    is_deck = "stock" not in parsed_deal.sections and (
        "" in parsed_deal.sections or len(pyramid_cards) > PYRAMID_SIZE
    )
    if is_deck:
        pyramid_cards, stock = pyramid_cards[:PYRAMID_SIZE], pyramid_cards[PYRAMID_SIZE:]
    if UNKNOWN in pyramid_cards or UNKNOWN in gone:
        raise parsed_deal.create_error(
            "only the stock and the waste can hold ??: the other cards lie face up; -- is a removed one"
        )
    # Brackets around every card are formatting, not face-down markers.
    input_cards = (parsed_deal.get_cards("") + parsed_deal.get_cards("pyramid"))[:PYRAMID_SIZE]
    if len({is_face_down for card, is_face_down in input_cards if card != GAP}) > 1:
        raise parsed_deal.create_error(
            "some cards are marked as face down, but those of a pyramid all lie face up"
        )
    if GAP in stock or GAP in waste or GAP in gone:
        raise parsed_deal.create_error("-- marks a removed card of the pyramid, and belongs nowhere else")

    cards = [card for card in (*pyramid_cards, *stock, *waste, *gone) if card != GAP]
    # An unlabelled deck is a new deal, so a missing card is an input error, not a removal.
    _check_deck(parsed_deal, cards, is_complete=is_deck or len(cards) >= len(DECK))
    if not pyramid_cards and len(stock) > len(DECK) - PYRAMID_SIZE:
        raise parsed_deal.create_error(
            "all the lines after 'stock:' are its cards; put 'pyramid:' before the pyramid"
        )
    _check_line_lengths(parsed_deal, is_deck)
    if len(pyramid_cards) != PYRAMID_SIZE:
        cause = (
            f"the pyramid has {PYRAMID_SIZE} places, not {len(pyramid_cards)}; write -- for a removed card"
        )
        raise parsed_deal.create_error(cause, "pyramid")
    if (talon_size := len(stock) + len(waste)) > len(DECK) - PYRAMID_SIZE:
        cause = f"the stock and the waste hold {talon_size} cards, but a deal leaves them only 24"
        raise parsed_deal.create_error(cause, "stock")
    pyramid = tuple(None if card == GAP else card for card in pyramid_cards)
    pass_number, *progress = (_parse_counter(parsed_deal, label) for label in COUNTER_DEFAULTS)
    position = Position(pyramid, tuple(stock), tuple(waste), pass_number, tuple(gone), *progress)
    if GAP in pyramid_cards or len(cards) < len(DECK) or gone:
        _check_midgame_position(parsed_deal, position)
    return position


def _get_pile(parsed_deal: ParsedDeal, label: str) -> list[int]:
    return [card for card, _ in parsed_deal.get_cards(label)]


def _check_deck(parsed_deal: ParsedDeal, cards: list[int], is_complete: bool) -> None:
    """Reject duplicate `cards` and, if `is_complete`, a count other than 52."""
    known = [card for card in cards if card != UNKNOWN]
    is_miscounted = is_complete and len(cards) != len(DECK)
    if len(set(known)) == len(known) and not is_miscounted:
        return
    count_error = f"a deck has {len(DECK)} cards, not {len(cards)}"
    if len(cards) >= 2 * len(DECK):
        raise parsed_deal.create_error(f"{count_error}; a deck's last card must end its line")
    counts = Counter(known)
    surplus = [card for card, count in counts.items() if count > 1]
    missing = Counter(DECK.difference(known) if len(known) == len(cards) else ())
    causes = [explain_wrong_pack(counts, surplus, missing)] if surplus or missing else []
    raise parsed_deal.create_error("; ".join([*causes, count_error] if is_miscounted else causes))


def _check_line_lengths(parsed_deal: ParsedDeal, is_deck: bool) -> None:
    """Reject line lengths that suggest another card order than apex first, then the stock."""
    label = "pyramid" if parsed_deal.get_cards("pyramid") else ""
    lengths = [len(line.cards) for line in parsed_deal.sections.get(label, ()) if line.cards]
    ends = list(accumulate(lengths))
    # 0 unless the stock starts on a new line.
    pyramid_line_count = ends.index(PYRAMID_SIZE) + 1 if PYRAMID_SIZE in ends else 0
    is_in_rows = pyramid_line_count and (
        set(ends[:pyramid_line_count]) <= set(_ROW_ENDS) or _is_wrapped(lengths[:pyramid_line_count])
    )
    if lengths[:3] == [ROW_COUNT, ROW_COUNT - 1, ROW_COUNT - 2]:
        raise parsed_deal.create_error(
            "the longest row comes first; type the pyramid from its apex down", label
        )
    if is_deck and (lengths[0] == len(DECK) - PYRAMID_SIZE or not (is_in_rows or _is_wrapped(lengths))):
        raise parsed_deal.create_error(
            f"lines of {', '.join(map(str, lengths[:10]))} cards do not show where the pyramid is; "
            "put 'pyramid:' before its cards, from the apex down, and 'stock:' before the stock's",
            label,
        )


def _is_wrapped(lengths: list[int]) -> bool:
    """Return whether `lengths` look like wrapped text: equal within one card, but for a shorter last line."""
    full_lengths = lengths[:-1] or lengths
    return max(full_lengths) - min(full_lengths) <= 1 and lengths[-1] <= max(full_lengths) + 1


def _parse_counter(parsed_deal: ParsedDeal, label: str) -> int:
    """Return the integer setting `label`, or its default if it is absent."""
    text = parsed_deal.get_setting(label)
    if text is None:
        return COUNTER_DEFAULTS[label]
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) >= COUNTER_DEFAULTS[label]):
        raise parsed_deal.create_error(
            f"'{label}:' takes the number so far, from {COUNTER_DEFAULTS[label]}", label
        )
    return int(text)


def _check_midgame_position(parsed_deal: ParsedDeal, position: Position) -> None:
    """Reject a position that no sequence of removals can produce, or that omits its stock."""
    for index, card in enumerate(position.pyramid):
        covers = [
            cover
            for cover_index in COVER_INDICES[index]
            if (cover := position.pyramid[cover_index]) is not None
        ]
        if card is None and covers:
            cause = f"card {index + 1} is marked as removed, but {CARD_NAMES[covers[0]]} still covers it"
            raise parsed_deal.create_error(cause, "pyramid")
    if "stock" not in parsed_deal.sections:
        raise parsed_deal.create_error("the stock is missing; if it is empty, write 'stock:' alone")
    can_pair = any(is_consistent(position, faces) for faces in ("standard", "ten"))
    if position.unknown_count > len(position.list_unseen_cards()) or not can_pair:
        names = " ".join(CARD_NAMES[card] for card in position.list_unseen_cards())
        qualifier = f"but for {position.unknown_count} hidden, " if position.unknown_count else ""
        raise parsed_deal.create_error(
            f"wrong pack: missing {names}; {qualifier}these must make kings and pairs"
        )
