"""The interface of a game: its rules, its `solver`, its `expert` and its position `editor`.

The batch runner, the renderers and the CLI use a game only through this interface. Positions are immutable,
picklable and comparable. Moves are strings in the game's notation. A *view* is a position with `UNKNOWN` for
every unseen card. Constructing a game and its components imports neither numba nor numpy.
"""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from random import Random
from typing import Any, ClassVar, Self

from solver.core.challenge import GoalProgress
from solver.core.env_kernel import EnvKernel
from solver.core.errors import InputError
from solver.core.expert import Expert
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.options import Option, OptionValues, resolve_options, serialize_options
from solver.core.parsing.deal_parser import parse_deals
from solver.core.parsing.parsed_deal import ParsedDeal, TextSchema
from solver.core.position_editor import PositionEditor
from solver.core.referee import Referee
from solver.core.rule_labels import RuleLabels, RuleRelaxation
from solver.core.shuffle import STANDARD_SEEDS
from solver.core.solver import Solver
from solver.core.table_layout import TableLayout


class Game[P](ABC):
    """A game with resolved rule options. Picklable and thread-safe."""

    name: ClassVar[str]
    rule_options: ClassVar[tuple[Option, ...]]
    rule_labels: ClassVar[Mapping[str, RuleLabels]] = {}  # by option name
    numberings: Mapping[str, range] = {"standard": STANDARD_SEEDS}  # the rules may remove some
    move_examples: ClassVar[tuple[str, ...]]  # one example of each move syntax
    uses_suits: ClassVar[bool] = True  # False if the rules depend only on ranks

    editor: PositionEditor[P]
    solver: Solver[P]
    expert: Expert[P] | None = None  # None if the game has no hidden cards

    def __init__(self, rules: OptionValues | None = None) -> None:
        self.explicit_rules = dict(rules or {})
        self.rules: OptionValues = frozendict(
            resolve_options(self.rule_options, self.explicit_rules, self.name)
        )

    @property
    def suits(self) -> int | None:
        """Return the `suits` column of a result row; None if the game has no such option."""
        return self.rules.get("suits")

    @property
    def serialized_rules(self) -> str:
        """Return the `rules` column of a result row, such as `overlap passes=3`."""
        return serialize_options(
            (option for option in self.rule_options if option.name != "suits"), self.rules
        )

    @property
    def title(self) -> str:
        return self.name.replace("-", " ").title()

    @property
    def disputed_rules(self) -> tuple[str, ...]:
        """Return the names of the rule options on which solitaire apps commonly differ."""
        return ()

    @property
    def rules_description(self) -> str:
        """Describe the game and its rules, including `disputed_rules` that have their default values."""
        return " with ".join(
            filter(None, [self.title, "; ".join(self.list_rule_phrases(self.disputed_rules))])
        )

    def list_rule_phrases(self, always_include: Container[str] = ()) -> list[str]:
        """Describe the suit count, each non-default rule, and each rule named in `always_include`."""
        return [
            self.describe_rule(option, self.rules[option.name])
            for option in self.rule_options
            if option.name == "suits"
            or option.name in always_include
            or self.rules[option.name] != option.default
        ]

    def describe_rule(self, option: Option, value: Any) -> str:
        """Return a phrase for `option` with `value`, such as `3 passes`."""
        labels = self.rule_labels.get(option.name)
        return labels.describe_value(value) if labels else f"{option.name} {value}"

    @property
    def players(self) -> dict[str, tuple[Option, ...]]:
        """Return the options of `solver` and of each built-in player, by player name."""
        return {"solver": self.solver.options, **(self.expert.players if self.expert else {})}

    def require_expert(self, purpose: str) -> Expert[P]:
        """Return `expert`; if there is none, raise an `InputError` that names the feature `purpose`."""
        if self.expert is None:
            raise InputError(f"under these rules {self.name} has no expert, which {purpose} needs")
        return self.expert

    @property
    def uncalibrated_reason(self) -> str | None:
        """Return why the expert's win probabilities must not be shown under these rules; None if they may."""
        return self.expert.uncalibrated_reason if self.expert else None

    def require_calibrated_expert(self, purpose: str) -> Expert[P]:
        """Return `expert` like `require_expert`, but also raise if it has an `uncalibrated_reason`."""
        if self.uncalibrated_reason:
            raise InputError(f"{purpose} is not available under these rules: {self.uncalibrated_reason}")
        return self.require_expert(purpose)

    def create_env_kernel(self, peek: bool) -> EnvKernel[P]:
        """Create the kernel of an RL environment, importing numba. `peek` exposes the hidden cards."""
        raise InputError(f"{self.name} has no environment")

    def with_rules(self, rules: OptionValues) -> Self:
        """Return a new game in which `rules` override this game's `explicit_rules`."""
        return type(self)({**self.explicit_rules, **rules})

    @abstractmethod
    def infer_rules(self, position: P) -> Self:
        """Return this game with the rules that `position` implies; raise `InputError` on a conflict."""

    # Deals and text

    @abstractmethod
    def deal(self, seed: int, numbering: str = "standard") -> P:
        """Return the initial position for `seed`, which must be in `numberings[numbering]`."""

    @property
    @abstractmethod
    def text_schema(self) -> TextSchema:
        """Return the text labels and JSON keys that the parser accepts for this game."""

    @abstractmethod
    def build_position(self, parsed_deal: ParsedDeal) -> P:
        """Validate `parsed_deal` and return its position. Raise only errors from its `create_error`."""

    def parse_positions(self, lines: Iterable[str]) -> Iterator[P]:
        """Parse text or JSON `lines` lazily into the start position of each deal or saved game."""
        return map(self.build_position, parse_deals(lines, self.text_schema))

    def complete_moves(self, start: P, moves: Sequence[str]) -> tuple[str, ...]:
        """Fill in what typed `moves` omit, where the position leaves one choice. Illegal moves are kept."""
        return tuple(moves)

    @abstractmethod
    def write(self, position: P) -> str:
        """Format `position` as `solve deal` prints it, without a trailing newline."""

    @abstractmethod
    def to_json_object(self, position: P) -> dict[str, Any]:
        """Convert `position` to a JSON-serializable dict."""

    def format_deal_name(self, seed: int, numbering: str) -> str:
        return f"seed {seed}" if numbering == "standard" else f"{numbering} deal {seed}"

    def derive_rng_seed(self, position: P, player_seed: int) -> int:
        """Derive one game's 63-bit RNG seed from its initial view, so that it leaks no hidden card."""
        text = f"{player_seed} {self.write(self.referee(position).view())}"
        return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1

    # Display and user input

    @abstractmethod
    def build_layout(self, position: P) -> TableLayout:
        """Return the piles of `position` with their coordinates, for rendering."""

    @abstractmethod
    def describe_move(
        self, position: P, move: str, style: TextStyle = TERMINAL_STYLE, is_played: bool = False
    ) -> str:
        """Describe the legal `move` in plain English, in the past tense if `is_played`."""

    @abstractmethod
    def gesture_to_move(self, view: P, source: int, count: int, target: int | None) -> str | None:
        """Return the move, legal or not, for dragging the top `count` cards from `source` to `target`.

        Both are pile indexes in `build_layout(view)`; a `target` of None is a tap on `source`.
        Return None if the gesture corresponds to no move.
        """

    @abstractmethod
    def rank_auto_move(self, view: P, move: str) -> int:
        """Return the priority of `move`. A double tap plays the card's legal move of highest priority."""

    # Rules

    @abstractmethod
    def referee(self, position: P) -> Referee[P]:
        """Create a referee that starts at `position`."""

    @abstractmethod
    def compute_position_key(self, position: P) -> bytes:
        """Return an exact, compact key of the fully known `position`, without using the engine.

        Two positions reachable from one start may share a key only if they are symmetric under the rules.
        """

    def get_goal_progress(self, position: P) -> GoalProgress | None:
        """Return the progress towards the goal at `position`; None if the rules set no goal."""
        return None

    def with_goal_amount(self, amount: int) -> Self:
        """Return this game with `amount` as its goal, in the unit of `BestResult.value`. It needs a goal."""
        raise NotImplementedError

    def explain_unwinnable_rules(self) -> str | None:
        """Return why no deal can be won under these rules, as a clause; None if no such reason is known."""
        return None

    def explain_terminal_loss(self, position: P) -> str | None:
        """Explain why the game is lost at `position`, if the cause is not just a lack of legal moves."""
        return None

    @abstractmethod
    def is_initial_position(self, position: P) -> bool:
        """Return whether `position` has the layout of a new deal, before any move."""

    @abstractmethod
    def is_fully_known(self, position: P) -> bool:
        """Return whether `position` has no `UNKNOWN` card, as the solver and the players require."""

    @abstractmethod
    def list_unnamed_cards(self, position: P) -> list[str]:
        """Describe the location of each face-up `UNKNOWN` card, which the user has yet to enter."""

    @abstractmethod
    def reveal_cards(self, position: P, cards: Sequence[int]) -> P:
        """Return `position` with `cards` at the locations of `list_unnamed_cards`, in that order.

        Raise `InputError` if the pack has no unassigned copy of one of them.
        """

    @abstractmethod
    def assign_revealed_cards(self, start: P, moves: Sequence[str], cards: Sequence[int]) -> P:
        """Return `start` with `cards`, revealed after `moves`, written into their original locations."""

    @abstractmethod
    def mask_unseen_cards(self, start: P, moves: Sequence[str]) -> P:
        """Return `start` with `UNKNOWN` for each card that is still unseen after `moves`."""

    @abstractmethod
    def infer_unknown_cards(self, position: P) -> P:
        """Return `position` with its `UNKNOWN` cards assigned, if only one assignment is possible."""

    @abstractmethod
    def sample(self, view: P, random: Random) -> P:
        """Return a determinization of `view`: the unseen cards shuffled into its `UNKNOWN` slots."""

    @abstractmethod
    def suggest_rule_relaxation(self, position: P) -> RuleRelaxation | None:
        """Return a common, more permissive rule under which the unwinnable `position` may be winnable."""
