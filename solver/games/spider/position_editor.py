"""The position editor of the Spider family."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from solver.core.cards import SUIT_NAMES, UNKNOWN, suit_of
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.messages import Message
from solver.core.position_editor import CardLocation, CountField, PositionEditor, ValidationIssue
from solver.games.spider.parsing.stock import list_stock_sizes
from solver.games.spider.rules.deals import Layout, create_standard_deal
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee
lazy from solver.games.spider.rules.serialization import decode_position, encode_position

_DEALS_LEFT_COUNTER = "rows"
_RED_SUITS = (1, 2)
_SUIT_SYMBOLS = [f"{sign}\ufe0e" for sign in "♠♥♦♣"]


class SpiderPositionEditor(PositionEditor[Position]):
    def __init__(self, layout: Layout, suit_count: int) -> None:
        self._layout, self._suit_count = layout, suit_count
        # The stock and the finished runs precede the columns.
        self._first_column_pile = bool(layout.stock_size) + layout.run_count
        self._dealt_face_down_counts = [0 if layout.is_open else height - 1 for height in layout.heights]
        self.max_face_down_count = max(self._dealt_face_down_counts)

    def with_pile(
        self, position: Position, pile: int, cards: tuple[int, ...], face_down_count: int
    ) -> Position:
        if pile < self._first_column_pile:
            return replace(position, stock=cards[::-1])
        columns, face_down_counts = list(position.columns), list(position.down)
        columns[pile - self._first_column_pile], face_down_counts[pile - self._first_column_pile] = (
            cards,
            face_down_count,
        )
        return replace(position, columns=tuple(columns), down=tuple(face_down_counts))

    def count_unassigned_cards(self, position: Position) -> Counter[int]:
        return position.count_unknown_cards()

    def list_count_fields(self, position: Position) -> list[CountField]:
        sizes = list_stock_sizes(self._layout)
        deal_counter = CountField(
            _DEALS_LEFT_COUNTER, "Deals left", sizes.index(len(position.stock)), range(len(sizes))
        )
        run_counters = [
            CountField(
                SUIT_NAMES[suit],
                f"{_SUIT_SYMBOLS[suit]} runs",
                position.gone.count(suit),
                range(max_count + 1),
            )
            for suit, max_count in Counter(position.pack).items()
        ]
        return [deal_counter] * bool(self._layout.stock_size) + run_counters

    def with_count(self, position: Position, name: str, value: int) -> Position:
        if name == _DEALS_LEFT_COUNTER:
            size = list_stock_sizes(self._layout)[value]
            if position.stock[-1:] == (UNKNOWN,):  # Any known cards are those of the next deals.
                return replace(position, stock=(position.stock + (UNKNOWN,) * size)[:size])
            stock = (UNKNOWN,) * size + position.stock  # Keep the last rows: the first are dealt.
            return replace(position, stock=stock[len(stock) - size :])
        suit = SUIT_NAMES.index(name)
        other_runs = [gone_suit for gone_suit in position.gone if gone_suit != suit]
        return replace(position, gone=tuple(sorted(other_runs + [suit] * value)))

    def find_issue(self, position: Position) -> ValidationIssue | None:
        return (
            self._find_surplus_card(position)
            or self._find_finished_run(position)
            or self._find_card_count_mismatch(position)
        )

    def encode_position(self, position: Position) -> bytes:
        return encode_position(position)

    def decode_position(self, data: bytes) -> Position:
        return decode_position(data)

    def require_matching_shape(self, position: Position) -> None:
        """Raise `InputError` unless the layout allows the columns, pack and stock size of `position`."""
        layout = self._layout
        if (
            len(position.columns) != len(layout.heights)
            or len(position.pack) != layout.run_count
            or len(position.stock) not in list_stock_sizes(layout)
        ):
            raise InputError(
                f"a table with {len(position.columns)} columns, {13 * len(position.pack)} cards in the pack "
                f"and {len(position.stock)} in the stock does not fit that layout; enter it as a new game"
            )

    def adapt_to_rules(self, position: Position) -> Position:
        self.require_matching_shape(position)
        if self._layout.is_open:
            position = replace(position, down=(0,) * len(position.down))
        if position.suits == self._suit_count:
            return position
        position = replace(position, pack=create_standard_deal(self._layout, self._suit_count, 0).pack)
        for suit in sorted(self._collect_used_suits(position)):
            position = self.add_suit_to_pack(position, suit)
        gone = Counter(position.gone) & Counter(position.pack)
        return replace(position, gone=tuple(sorted(gone.elements())))

    def add_suit_to_pack(self, position: Position, suit: int) -> Position:
        if suit in position.pack or not (unused := set(position.pack) - self._collect_used_suits(position)):
            return position
        replaced = min(unused, key=lambda other: (other in _RED_SUITS) != (suit in _RED_SUITS))
        return replace(
            position, pack=tuple(sorted(suit if old == replaced else old for old in position.pack))
        )

    def _collect_used_suits(self, position: Position) -> set[int]:
        return {*position.gone, *(suit_of(card) for _, card in self._iter_known_cards(position))}

    def _iter_known_cards(self, position: Position) -> Iterator[tuple[CardLocation, int]]:
        piles = [(0, position.stock[::-1]), *enumerate(position.columns, self._first_column_pile)]
        for pile, cards in piles:
            yield from (
                (CardLocation(pile, height), card) for height, card in enumerate(cards) if card != UNKNOWN
            )

    def _find_surplus_card(self, position: Position) -> ValidationIssue | None:
        """Return an issue for the first card that occurs more often than the pack allows, or None."""
        for card, count in Counter(card for _, card in self._iter_known_cards(position)).items():
            in_pack, gone_count = position.pack.count(card // 13), position.gone.count(card // 13)
            if count + gone_count > in_pack:
                runs_clause = f", and {gone_count} in finished runs" * bool(gone_count)
                message = Message(
                    "The pack has {in_pack} {card:card}, but the table has {count}{runs}.",
                    in_pack=in_pack or "no",
                    card=card,
                    count=count,
                    runs=runs_clause,
                )
                return ValidationIssue(
                    message,
                    tuple(
                        location
                        for location, known_card in self._iter_known_cards(position)
                        if known_card == card
                    ),
                )
        return None

    def _find_finished_run(self, position: Position) -> ValidationIssue | None:
        """Return an issue for the first column that ends in a finished run, or None."""
        normalized = SpiderReferee(position).position()
        for column, (cards, remaining_cards) in enumerate(
            zip(position.columns, normalized.columns, strict=True)
        ):
            if cards != remaining_cards:
                message = f"Column {column + 1} ends in a whole run. Remove it, and count it among the runs."
                return ValidationIssue(
                    message, (CardLocation(self._first_column_pile + column, len(remaining_cards)),)
                )
        return None

    def _find_card_count_mismatch(self, position: Position) -> ValidationIssue | None:
        """Return an issue that names every possible cause if the card total differs from the pack size."""
        tableau_size = sum(map(len, position.columns))
        expected_size = 13 * (self._layout.run_count - len(position.gone)) - len(position.stock)
        if tableau_size == expected_size:
            return None
        difference = format_count(abs(tableau_size - expected_size), "card")
        sentences = [
            f"That is {difference} too {'few' if tableau_size < expected_size else 'many'}: "
            f"the columns hold {tableau_size}, not {expected_size}."
        ]
        excess = self._find_face_down_excess(position)
        if excess:
            sentences.append(str(excess.message))
        kinds = "face-down + face-up cards" if self.max_face_down_count else "cards"
        sentences.append(f"Check the count of {kinds} on each column.")
        if alternatives := list(self._iter_matching_counts(position)):
            sentences.append(f"If those are right, the game has {', or '.join(alternatives)}.")
        return ValidationIssue(" ".join(sentences), excess.locations if excess else ())

    def _find_face_down_excess(self, position: Position) -> ValidationIssue | None:
        """Return an issue for the columns with more face-down cards than any order of the dealt columns."""
        for count in sorted(set(position.down), reverse=True):
            columns = [column for column, down in enumerate(position.down) if down >= count]
            allowed_count = sum(dealt_count >= count for dealt_count in self._dealt_face_down_counts)
            if len(columns) <= allowed_count:
                continue
            numbers = ", ".join(str(column + 1) for column in columns)
            subject = f"Columns {numbers} have" if len(columns) > 1 else f"Column {numbers} has"
            limit = f"only {allowed_count} can" if allowed_count else "no column can"
            locations = tuple(
                CardLocation(self._first_column_pile + column, height)
                for column in columns
                for height in range(position.down[column])
            )
            amount = format_count(count, "face-down card") + " or more" * (max(position.down) > count)
            return ValidationIssue(f"{subject} {amount}, but {limit} have so many.", locations)
        return None

    def _iter_matching_counts(self, position: Position) -> Iterator[str]:
        """Yield each change to the numbers of deals and finished runs that fits the columns, as text."""
        for deal_count, stock_size in enumerate(list_stock_sizes(self._layout)):
            remaining_run_count, remainder = divmod(sum(map(len, position.columns)) + stock_size, 13)
            gone_count = self._layout.run_count - remaining_run_count
            if not remainder and gone_count >= 0:
                changes = [f"{format_count(deal_count, 'deal')} left"] * (stock_size != len(position.stock))
                changes += [format_count(gone_count, "finished run")] * (gone_count != len(position.gone))
                yield " and ".join(changes)
