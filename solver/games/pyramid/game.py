"""Pyramid's `Game` implementation."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, Self

from solver.core.cards import CARD_NAMES, KING, RANKS, UNKNOWN, rank_of
from solver.core.challenge import GoalProgress
from solver.core.env_kernel import EnvKernel
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.options import UNLIMITED, OptionValues
from solver.core.parsing.parsed_deal import ParsedDeal, TextSchema
from solver.core.rule_labels import RuleRelaxation
from solver.core.shuffle import shuffle_standard
from solver.core.table_layout import TableLayout
from solver.games.pyramid.expert import PyramidExpert
from solver.games.pyramid.parsing import build_position, build_text_schema, validate_against_rules
from solver.games.pyramid.players.determinization import fill_unknown_cards, sample_unknown_cards
from solver.games.pyramid.position_editor import PyramidPositionEditor
from solver.games.pyramid.rules.describe import describe_move
from solver.games.pyramid.rules.goal_limits import explain_unwinnable_rules
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.notation import (
    DRAW,
    RECYCLE,
    format_position,
    format_removal,
    get_changed_counters,
    parse_removal,
)
from solver.games.pyramid.rules.position import DECK, PYRAMID_SIZE, Position
from solver.games.pyramid.rules.referee import RULE_OPTIONS, STOCK_TOP, PyramidReferee, is_consistent
from solver.games.pyramid.rules.rule_labels import RULE_LABELS, describe_passes
from solver.games.pyramid.rules.table_layout import build_layout
from solver.games.pyramid.solver import PyramidSolver
lazy from solver.games.pyramid.env_kernel import PyramidEnvKernel

_PILE_NAMES = ("pyramid", "stock", "waste", "gone")


class Pyramid(Game[Position]):
    name = "pyramid"
    rule_options = RULE_OPTIONS
    rule_labels = RULE_LABELS
    move_examples = ("6D+7H", "KS", "draw", "recycle")
    uses_suits = False

    def __init__(self, explicit_rules: OptionValues | None = None) -> None:
        super().__init__(explicit_rules)
        self.editor = PyramidPositionEditor(self.rules)
        self.solver = PyramidSolver(self)
        self.expert = PyramidExpert(self)

    def create_env_kernel(self, peek: bool) -> EnvKernel[Position]:
        return PyramidEnvKernel(self.rules, peek)

    @property
    def disputed_rules(self) -> tuple[str, ...]:
        return ("passes",) if parse_goal(self.rules) else ("passes", "clear")

    def infer_rules(self, position: Position) -> Self:
        validate_against_rules(position, self.rules)
        return self

    def deal(self, seed: int, numbering: str = "standard") -> Position:
        cards = shuffle_standard(seed, len(DECK), 4)
        return Position(tuple(cards[:PYRAMID_SIZE]), tuple(cards[PYRAMID_SIZE:]))

    @property
    def text_schema(self) -> TextSchema:
        return build_text_schema(self.name, self.move_examples)

    def build_position(self, parsed_deal: ParsedDeal) -> Position:
        return build_position(parsed_deal)

    def write(self, position: Position) -> str:
        return format_position(position)

    def to_json_object(self, position: Position) -> dict[str, Any]:
        piles = {name: getattr(position, name) for name in _PILE_NAMES}
        data = {
            name: list(map(CARD_NAMES.get, cards))
            for name, cards in piles.items()
            if cards or name == "stock"
        }
        return data | get_changed_counters(position)

    def build_layout(self, position: Position) -> TableLayout:
        return build_layout(position, self.rules)

    def describe_move(
        self, position: Position, move: str, style: TextStyle = TERMINAL_STYLE, is_played: bool = False
    ) -> str:
        return describe_move(position, move, style, is_played)

    def gesture_to_move(self, view: Position, source: int, count: int, target: int | None) -> str | None:
        tops = (*(view.stock[:1] or [None]), *(view.waste[-1:] or [None]), *view.pyramid)  # in layout order
        card, target_card = tops[source], None if target is None else tops[target]
        if card is None or card == UNKNOWN:
            return (DRAW if view.stock else RECYCLE) if source == 0 and target in (None, 1) else None
        if target is None:
            return format_removal(card) if rank_of(card) == KING else None
        pair = None if target_card in (None, UNKNOWN) else format_removal(card, target_card)
        return DRAW if (source, target) == (0, 1) and pair not in self.referee(view).legal_moves() else pair

    def rank_auto_move(self, view: Position, move: str) -> int:
        """Return the number of pyramid cards that `move` removes, or -1 for a draw or recycle."""
        return -1 if move in (DRAW, RECYCLE) else sum(card in view.pyramid for card in parse_removal(move))

    def compute_position_key(self, position: Position) -> bytes:
        """Omit the pass number if passes are unlimited. The remaining cards determine the score."""
        pass_number = 0 if self.rules["passes"] == "unlimited" else position.pass_number
        pyramid_cards = [card for card in position.pyramid if card is not None]
        counts = len(position.stock), len(position.waste)
        return pass_number.to_bytes(4) + bytes((*counts, *position.stock, *position.waste, *pyramid_cards))

    def referee(self, position: Position) -> PyramidReferee:
        return PyramidReferee(position, self.rules)

    def get_goal_progress(self, position: Position) -> GoalProgress | None:
        if (goal := parse_goal(self.rules)) is None:
            return None
        earned = goal.get_progress(position)
        return GoalProgress(*map(goal.format_amount, (goal.amount, earned, max(goal.amount - earned, 0))))

    def with_goal_amount(self, amount: int) -> Self:
        goal = parse_goal(self.rules)
        assert goal
        return self.with_rules(
            {"goal-score": amount} if goal.rank is None else {"goal-cards": f"{amount}{RANKS[goal.rank]}"}
        )

    def explain_unwinnable_rules(self) -> str | None:
        return explain_unwinnable_rules(self.rules)

    def explain_terminal_loss(self, position: Position) -> str | None:
        referee = self.referee(position)
        if referee.is_cleared:
            return "the pyramid is cleared"
        if self.rules["passes"] != UNLIMITED or referee.hidden_count or position.unknown_count:
            return None
        for _ in range(len(position.stock) + len(position.waste) + 1):  # one full cycle of the talon
            if (moves := referee.legal_moves()) not in ([DRAW], [RECYCLE]):
                return None
            referee.play(moves[0])
        return "no further pass can remove a card"

    def is_initial_position(self, position: Position) -> bool:
        is_complete = None not in position.pyramid and len(position.stock) == len(DECK) - PYRAMID_SIZE
        return is_complete and not get_changed_counters(position)

    def is_fully_known(self, position: Position) -> bool:
        return not position.unknown_count

    def list_unnamed_cards(self, position: Position) -> list[str]:
        return self.referee(position).list_unnamed_cards()

    def reveal_cards(self, position: Position, cards: Sequence[int]) -> Position:
        for location, card in zip(self.list_unnamed_cards(position), cards, strict=True):
            unseen = position.list_unseen_cards()
            if location == STOCK_TOP:
                position = replace(position, stock=(card, *position.stock[1:]))
            else:
                position = replace(position, waste=(*position.waste[:-1], card))
            if card not in unseen:
                raise InputError(f"{CARD_NAMES[card]} cannot be {location}: it is on the table or has left")
            if not is_consistent(position, self.rules["faces"]):
                raise InputError(
                    f"{CARD_NAMES[card]} cannot be {location}: the cards that have left would not pair"
                )
        return position

    def assign_revealed_cards(self, start: Position, moves: Sequence[str], cards: Sequence[int]) -> Position:
        # No move removes an `UNKNOWN` card or reorders `waste + stock`, so the unknown slots line up.
        before = self.referee(start).replay(moves).position()
        after = self.reveal_cards(before, cards)
        pairs = zip(before.waste + before.stock, after.waste + after.stock, strict=True)
        return fill_unknown_cards(start, [new_card for old_card, new_card in pairs if old_card == UNKNOWN])

    def mask_unseen_cards(self, start: Position, moves: Sequence[str]) -> Position:
        # The cards that are still unseen form the end of the first pass's stock.
        initial_view, final_view = self.referee(start).view(), self.referee(start).replay(moves).view()
        seen_count = len(start.stock) - (
            final_view.stock.count(UNKNOWN) if final_view.pass_number == 1 else 0
        )
        return replace(initial_view, stock=start.stock[:seen_count] + initial_view.stock[seen_count:])

    def infer_unknown_cards(self, position: Position) -> Position:
        is_determined = position.unknown_count == len(position.list_unseen_cards()) == 1
        return fill_unknown_cards(position, position.list_unseen_cards()) if is_determined else position

    def sample(self, view: Position, random: Random) -> Position:
        return (
            fill_unknown_cards(view, next(sample_unknown_cards(view, self.rules["faces"], random)))
            if view.unknown_count
            else view
        )

    def suggest_rule_relaxation(self, position: Position) -> RuleRelaxation | None:
        passes = self.rules["passes"]
        if passes == "unlimited" or not (position.stock or position.waste):
            return None
        if passes < 3:
            return RuleRelaxation(f"with {describe_passes(passes)}", "many apps allow three", "passes", 3)
        return RuleRelaxation(f"with {passes} passes", "some apps set no limit", "passes", "unlimited")
