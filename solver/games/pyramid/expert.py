"""Pyramid's `Expert` implementation. The kernels are imported lazily."""

from collections.abc import Sequence

from solver.core.errors import InputError
from solver.core.expert import Expert, LineEvaluation, RankedLines, Turn
from solver.core.game import Game
from solver.core.grades import DifficultyScale
from solver.core.options import PLAYER_SEED_OPTION, OptionValues, create_effort_option
from solver.core.results import Line, SearchResult
from solver.core.search_control import SearchControl
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import DECK, Position
lazy from solver.games.pyramid.players.advice import evaluate_lines, find_expert_line, rank_lines
lazy from solver.games.pyramid.players.lines import list_lines
lazy from solver.games.pyramid.players.play import compile_fallback_kernels, play_game
lazy from solver.games.pyramid.players.turn_lines import search_lines

DEFAULT_EFFORT = 3
PLAYER_VERSIONS = {"random": "v2", "greedy": "v2", "expert": "v2", "judge": "v1"}

_GRADING_GAME_COUNTS = {"expert": 3, "greedy": 1, "random": 12}
_GRADE_LIMITS = {"standard": (0.44, 0.55), "passes=2": (0.31, 0.43), "passes=3": (0.22, 0.35)}


class PyramidExpert(Expert[Position]):
    effort = DEFAULT_EFFORT
    players = {
        "random": (PLAYER_SEED_OPTION,),
        "greedy": (),
        "expert": (create_effort_option(DEFAULT_EFFORT, 100), PLAYER_SEED_OPTION),
    }

    def __init__(self, game: Game[Position]) -> None:
        self._game, self._rules = game, game.rules
        self.difficulty_scale = DifficultyScale(
            _GRADING_GAME_COUNTS, _GRADE_LIMITS.get(game.serialized_rules), ("cleared", 0, len(DECK))
        )

    def compile_kernels(self, player: str, options: OptionValues) -> None:
        deal, stopped_control = self._game.deal(0), SearchControl(is_stopped=True)
        if player in self.players:
            self.play(deal, player, options, stopped_control)
        else:
            self.generate_lines(self._game.referee(deal).view())
            self._game.solver.compile_kernels({"search": "auto", "shortest": False})
        if player == "expert" and parse_goal(self._rules):
            compile_fallback_kernels(deal, self._rules)

    def play(
        self, position: Position, player: str, options: OptionValues, control: SearchControl
    ) -> SearchResult:
        seed = self._game.derive_rng_seed(position, options["player-seed"]) if "player-seed" in options else 0
        return play_game(position, self._rules, player, options, seed, control)

    def describe_known_cards(self, options: OptionValues) -> str:
        return ""

    def get_player_version(self, player: str) -> str:
        return PLAYER_VERSIONS.get(player, PLAYER_VERSIONS["judge"])

    def search_lines(
        self, turn: Turn[Position], count: int, effort: int, control: SearchControl
    ) -> RankedLines:
        return search_lines(turn, self._rules, count, effort, control)

    def generate_lines(self, view: Position) -> list[tuple[Line, Position]]:
        self._require_named_cards(view)
        return [
            (line, self._game.referee(view).replay(line).position()) for line in list_lines(view, self._rules)
        ]

    def choose_line(self, view: Position, control: SearchControl) -> Line:
        self._require_named_cards(view)
        return find_expert_line(view, self._rules, self.effort, self._game.derive_rng_seed(view, 0), control)

    def rank_lines(self, view: Position, count: int, control: SearchControl) -> list[LineEvaluation]:
        self._require_named_cards(view)
        return rank_lines(view, self._rules, count, self.effort, control)

    def evaluate_lines(
        self, view: Position, lines: Sequence[Sequence[str]], control: SearchControl
    ) -> list[LineEvaluation]:
        self._require_named_cards(view)
        return evaluate_lines(view, self._rules, lines, control)

    def evaluate_reveals(self, start: Position, moves: Sequence[str], is_dealt: bool) -> None:
        """Return None: each win probability would take many rollouts."""

    def _require_named_cards(self, view: Position) -> None:
        """Raise `InputError` if a face-up card of `view` is `UNKNOWN`."""
        if locations := self._game.list_unnamed_cards(view):
            raise InputError(f"{locations[0]} lies face up, so give it in place of ??")
