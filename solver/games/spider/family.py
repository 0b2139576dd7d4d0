"""The `Game` base class for all games with Spider's moves."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import Any, ClassVar, Self

from solver.core.cards import CARD_NAMES, UNKNOWN
from solver.core.env_kernel import EnvKernel
from solver.core.errors import IllegalMoveError, InputError
from solver.core.game import Game
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.options import Option, OptionValues
from solver.core.parsing.parsed_deal import ParsedDeal, TextSchema
from solver.core.rule_labels import RuleRelaxation
from solver.core.table_layout import TableLayout
from solver.games.spider.parsing.json_format import position_to_json
from solver.games.spider.parsing.labels import build_text_schema
from solver.games.spider.parsing.table import build_position
from solver.games.spider.position_editor import SpiderPositionEditor
from solver.games.spider.rules import unknown_cards
from solver.games.spider.rules.deals import Layout, create_pysol_deal, create_standard_deal
from solver.games.spider.rules.describe import describe_move
from solver.games.spider.rules.layout_options import resolve_layout
from solver.games.spider.rules.notation import DEAL, format_move, format_position, parse_move
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee
from solver.games.spider.rules.table_layout import build_table_layout
from solver.games.spider.rules.variants import get_dealing_relaxation
from solver.games.spider.solver import SpiderSolver
lazy from solver.games.spider.env_kernel import SpiderEnvKernel


class SpiderFamily(Game[Position]):
    """A game with Spider's moves.

    A subclass needs only `name` and `layout`. By default it has four suits, and no player but the solver.
    """

    layout: Layout  # The class's is the default, which the layout options override in an instance.
    rule_options: ClassVar[tuple[Option, ...]] = ()
    default_budget = 10_000_000
    move_examples: ClassVar[tuple[str, ...]] = ("3-7", "3-7x4", "deal")

    editor: SpiderPositionEditor

    def __init__(self, rules: OptionValues | None = None) -> None:
        super().__init__(rules)
        if "layout" in self.rules:
            self.layout = resolve_layout(self.layout, self.rules)
        if not self.layout.pysol_order:
            self.numberings = {"standard": self.numberings["standard"]}
        self.editor = SpiderPositionEditor(self.layout, self.suits or 4)
        self.solver = SpiderSolver(self, self.default_budget)

    @property
    def dealing(self) -> str:
        return self.rules.get("dealing", "standard")

    def create_env_kernel(self, peek: bool) -> EnvKernel[Position]:
        return SpiderEnvKernel(self.layout, self.suits or 4, self.dealing, peek)

    @property
    def disputed_rules(self) -> tuple[str, ...]:
        return ("dealing",)

    def infer_rules(self, position: Position) -> Self:
        self.editor.require_matching_shape(position)
        if self.layout.is_open and any(position.down):
            raise InputError("the position has face-down cards, but these rules deal every card face up")
        return self if self.suits in (None, position.suits) else self.with_rules({"suits": position.suits})

    def deal(self, seed: int, numbering: str = "standard") -> Position:
        if numbering != "standard":
            return create_pysol_deal(self.layout, self.suits or 4, seed, numbering)
        return create_standard_deal(self.layout, self.suits or 4, seed)

    def format_deal_name(self, seed: int, numbering: str) -> str:
        return f"PySolFC game {seed}" if numbering == "pysolfc" else super().format_deal_name(seed, numbering)

    @property
    def text_schema(self) -> TextSchema:
        return build_text_schema(self.name, self.rule_options, self.move_examples, self.layout)

    def build_position(self, parsed_deal: ParsedDeal) -> Position:
        """Build the position in the layout that the text states, unless `explicit_rules` override it."""
        try:
            game = type(self)({**parsed_deal.rules, **self.explicit_rules}) if parsed_deal.rules else self
        except InputError as error:
            raise parsed_deal.create_error(error) from None
        infers_suit_count = self.suits and "suits" not in self.explicit_rules
        return build_position(parsed_deal, game.layout, None if infers_suit_count else self.suits or 4)

    def complete_moves(self, start: Position, moves: Sequence[str]) -> tuple[str, ...]:
        """Return `moves` with omitted card counts filled in, such as `3-7x4` for `3-7`.

        A count is added only if the one-card move is illegal. At most one run can stack on a given card.
        """
        completed, referee = list(moves), self.referee(self.infer_unknown_cards(start))
        with suppress(IllegalMoveError):
            for index, move in enumerate(moves):
                try:
                    referee.play(move)
                except IllegalMoveError:
                    run_moves = (legal for legal in referee.legal_moves() if legal.startswith(f"{move}x"))
                    completed[index] = next(run_moves, move)
                    referee.play(completed[index])
        return tuple(completed)

    def write(self, position: Position) -> str:
        return format_position(position, self.layout)

    def to_json_object(self, position: Position) -> dict[str, Any]:
        return position_to_json(position)

    def build_layout(self, position: Position) -> TableLayout:
        return build_table_layout(position, self.layout.stock_size > 0)

    def describe_move(
        self, position: Position, move: str, style: TextStyle = TERMINAL_STYLE, is_played: bool = False
    ) -> str:
        return describe_move(position, move, style, is_played)

    def gesture_to_move(self, view: Position, source: int, count: int, target: int | None) -> str | None:
        first_column = bool(self.layout.stock_size) + len(view.pack)  # Stock and foundations come first.
        if source < first_column:
            return DEAL if source == 0 and self.layout.stock_size and target is None else None
        if target is None or target < first_column:
            return None
        return format_move(source - first_column, target - first_column, count)

    def rank_auto_move(self, view: Position, move: str) -> int:
        """Return 2 for a same-suit target card, 1 for any other card, and 0 for an empty column or a deal."""
        if move == DEAL:
            return 0
        source, target, count = parse_move(move)
        target_cards = view.columns[target]
        return bool(target_cards) + (target_cards[-1:] == (view.columns[source][-count] + 1,))

    def compute_position_key(self, position: Position) -> bytes:
        """Sort the columns if the stock is empty, since only a deal depends on their order."""
        piles = zip(position.down, position.columns, strict=True)
        columns = [bytes((down_count, len(cards), *cards)) for down_count, cards in piles]
        return b"".join(columns if position.stock else sorted(columns)) + bytes(position.stock)

    def referee(self, position: Position) -> SpiderReferee:
        return SpiderReferee(position, self.dealing)

    def is_initial_position(self, position: Position) -> bool:
        heights, layout = tuple(map(len, position.columns)), self.layout
        if layout.is_open:
            return heights == layout.heights and len(position.stock) == layout.stock_size
        shows_only_top_cards = position.down == tuple(height - 1 for height in heights)
        # Compare sorted heights: programs differ in which columns get the extra cards.
        return (
            shows_only_top_cards
            and len(position.stock) == layout.stock_size
            and sorted(heights) == sorted(layout.heights)
        )

    def is_fully_known(self, position: Position) -> bool:
        return not any(UNKNOWN in pile for pile in (*position.columns, position.stock))

    def list_unnamed_cards(self, position: Position) -> list[str]:
        return [f"column {column + 1}" for column in unknown_cards.list_unknown_top_columns(position)]

    def reveal_cards(self, position: Position, cards: Sequence[int]) -> Position:
        if surplus := Counter(cards) - position.count_unknown_cards():
            names = ", ".join(CARD_NAMES[card] for card in surplus)
            raise InputError(f"no more {names} can be hidden in this game")
        columns = list(position.columns)
        for column, card in zip(unknown_cards.list_unknown_top_columns(position), cards, strict=True):
            columns[column] = (*columns[column][:-1], card)
        return self.referee(replace(position, columns=tuple(columns))).position()

    def infer_unknown_cards(self, position: Position) -> Position:
        return unknown_cards.infer_unknown_cards(position)

    def sample(self, view: Position, random: Random) -> Position:
        cards = sorted(view.count_unknown_cards().elements())
        return self.referee(
            unknown_cards.fill_unknown_cards(view, random.sample(cards, len(cards)))
        ).position()

    def assign_revealed_cards(self, start: Position, moves: Sequence[str], cards: Sequence[int]) -> Position:
        return unknown_cards.assign_revealed_cards(start, moves, cards)

    def mask_unseen_cards(self, start: Position, moves: Sequence[str]) -> Position:
        view = self.referee(start).replay(moves).view()
        piles, dealt_count = zip(start.columns, view.down, strict=True), len(start.stock) - len(view.stock)
        columns = tuple((UNKNOWN,) * down + cards[down:] for cards, down in piles)
        return replace(start, columns=columns, stock=start.stock[:dealt_count] + view.stock)

    def suggest_rule_relaxation(self, position: Position) -> RuleRelaxation | None:
        return get_dealing_relaxation(self.dealing) if position.stock and "dealing" in self.rules else None
