"""The `Expert` implementation for Spider in any layout. Kernels are imported lazily."""

from collections.abc import Sequence
from dataclasses import replace

from solver.core.expert import Expert, LineEvaluation, RankedLines, Turn
from solver.core.game import Game
from solver.core.grades import DifficultyScale
from solver.core.options import OptionValues, create_effort_option
from solver.core.results import Line, RevealEvaluation, SearchResult
from solver.core.search_control import SearchControl
from solver.games.spider.players.options import (
    CALIBRATED_LAYOUTS,
    DEFAULT_EXPERT_EFFORT,
    DEFAULT_JUDGE_EFFORT,
    KNOWLEDGE_DESCRIPTIONS,
    PLAYER_OPTIONS,
)
from solver.games.spider.rules.deals import SPIDER, Layout
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import normalize_position
lazy from solver.games.spider.network.value import compute_net_hash
lazy from solver.games.spider.players.advice import evaluate_lines, find_expert_line, rank_lines
lazy from solver.games.spider.players.play import list_candidate_lines, run_player
lazy from solver.games.spider.players.reveal_values import evaluate_reveals
lazy from solver.games.spider.players.turn_lines import search_lines

# The relative reduction in the odds of a non-expert line, for the mistakes that the net cannot detect.
# Fitted to reviews on seeds from 10^9, so that the mean luck of weak players is near zero.
DEVIATION_ODDS_PENALTY = 0.01
PLAYER_VERSIONS = {"random": "v2", "greedy": "v1", "tips": "v1", "judge": "v1"}
# By suit count. The net's hash is appended, so retraining needs no version bump.
EXPERT_VERSIONS = {1: "v5", 2: "v5", 4: "v5"}
_GRADING_PANEL = {"expert": 2, "greedy": 1, "random": 5}  # `tips` is held out to validate the grades.
_UNCALIBRATED_REASON = (
    "the expert's estimates are checked only for the usual layouts of Spider, Spiderette and Will o' the Wisp"
)


class SpiderExpert(Expert[Position]):
    players = PLAYER_OPTIONS
    effort = DEFAULT_EXPERT_EFFORT
    judge_options = (create_effort_option(DEFAULT_JUDGE_EFFORT, 500),)

    def __init__(self, game: Game[Position], layout: Layout, grade_limits: tuple[float, float]) -> None:
        self._game, self._suit_count, self._dealing = game, game.rules["suits"], game.rules["dealing"]
        self.claimed_win_rate = 0.08 if layout == SPIDER and self._suit_count == 4 else None
        self._is_open = layout.is_open
        if replace(layout, pysol_order=()) not in (
            replace(known, pysol_order=()) for known in CALIBRATED_LAYOUTS
        ):
            self.uncalibrated_reason = _UNCALIBRATED_REASON
        face_down_count = sum(layout.heights) - len(layout.heights)
        limits = grade_limits if game.serialized_rules == "standard" else None
        self.difficulty_scale = DifficultyScale(_GRADING_PANEL, limits, ("hidden", face_down_count, 0))

    def compile_kernels(self, player: str, options: OptionValues) -> None:
        deal = self._game.deal(0)
        if player == "expert":
            self._game.solver.compile_kernels({"search": "beam"})
        if player in PLAYER_OPTIONS:
            self.play(deal, player, options, SearchControl(is_stopped=True))
        else:
            self.generate_lines(self._game.referee(deal).view())

    def play(
        self, position: Position, player: str, options: OptionValues, control: SearchControl
    ) -> SearchResult:
        stream_seed = (
            self._game.derive_rng_seed(position, options["player-seed"]) if "player-seed" in options else 0
        )
        return run_player(position, self._dealing, player, options, stream_seed, control)

    def describe_known_cards(self, options: OptionValues) -> str:
        return KNOWLEDGE_DESCRIPTIONS.get(options.get("knows", ""), "")

    def get_player_version(self, player: str) -> str:
        if player != "expert":
            return PLAYER_VERSIONS.get(player, PLAYER_VERSIONS["judge"])

        return f"{EXPERT_VERSIONS[self._suit_count]}.{compute_net_hash(self._suit_count)}"

    def search_lines(
        self, turn: Turn[Position], count: int, effort: int, control: SearchControl
    ) -> RankedLines:
        return search_lines(turn, self._dealing, count, effort, control)

    def generate_lines(
        self, view: Position, effort: int = DEFAULT_JUDGE_EFFORT
    ) -> list[tuple[Line, Position]]:
        candidate_lines = list_candidate_lines(view, self._dealing, 2 * effort)
        return [(line, self._game.referee(view).replay(line).position()) for line in candidate_lines]

    def choose_line(self, view: Position, control: SearchControl) -> Line:
        return find_expert_line(normalize_position(view), self._dealing, self.effort, control)

    def rank_lines(self, view: Position, count: int, control: SearchControl) -> list[LineEvaluation]:
        # Rollouts take seconds, which is wasted on probabilities that are never shown.
        allows_rollouts = self.uncalibrated_reason is None
        return rank_lines(
            normalize_position(view), self._dealing, count, self.effort, control, allows_rollouts
        )

    def evaluate_lines(
        self, view: Position, lines: Sequence[Sequence[str]], control: SearchControl
    ) -> list[LineEvaluation]:
        return evaluate_lines(normalize_position(view), self._dealing, lines, control)

    def compare_lines(
        self, view: Position, best_line: Sequence[str], played_line: Sequence[str], control: SearchControl
    ) -> tuple[LineEvaluation, LineEvaluation]:
        """Evaluate both lines, and reduce the odds of `played_line` by `DEVIATION_ODDS_PENALTY`."""
        best_evaluation, played_evaluation = super().compare_lines(view, best_line, played_line, control)
        probability = played_evaluation.win_probability
        penalized = probability / (1 + DEVIATION_ODDS_PENALTY * (1 - probability))
        return best_evaluation, replace(played_evaluation, win_probability=penalized)

    def evaluate_reveals(
        self, start: Position, moves: Sequence[str], is_dealt: bool
    ) -> list[RevealEvaluation]:
        # The kernel samples only the top cards of a deal, so an open layout's luck starts at the first row.
        is_dealt &= not self._is_open
        return evaluate_reveals(
            normalize_position(start), self._dealing, moves, is_dealt, self._game.derive_rng_seed(start, -1)
        )
