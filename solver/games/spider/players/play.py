"""Runs the built-in players. Each is a policy from the known cards to a line up to the next reveal."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count

import numpy as np

from solver.core.jit.records import Array
from solver.core.options import UNLIMITED, OptionValues
from solver.core.results import MOVE_CAP, Line, Reason, SearchResult
from solver.core.search_control import SearchControl
from solver.games.spider.beam.buffers import create_beam_buffers
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.players import simple, tips
from solver.games.spider.players.buffers import get_thread_buffers
from solver.games.spider.players.card_reveal import play_line
from solver.games.spider.players.line_search import create_planner, list_leaves, write_leaf_line
from solver.games.spider.players.turns import ExpertPlayer
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee

# Maps (deck with only the known cards, board, number of moves played)
# to (line, number of expanded nodes).
TurnPolicy = Callable[[Array, Array, int], tuple[Array, int]]

_MAX_STALLED_ATTEMPTS = 4  # The expert resigns after this many consecutive attempts that reveal no new card.


class Dealer:
    """Holds the true card values, and reveals them to a player. Revealed cards persist across attempts."""

    def __init__(self, position: Position, view: Position, dealing: str, control: SearchControl) -> None:
        self._position, self._dealing, self._control = position, dealing, control
        self._true_values = encode_position(position, dealing)[0]["value"][0]
        self._decks, self._start_boards = encode_position(view, dealing)
        self._node_count = 0

    @property
    def unknown_count(self) -> int:
        return int(self._decks["unseen_counts"].sum())

    def play_game(self, policy: TurnPolicy) -> SearchResult:
        """Play from the start until the game is won, `policy` has no line, or the move limit is reached."""
        boards, moves = self._start_boards.copy(), np.zeros(MOVE_CAP, np.int32)
        move_count, won = 0, not any((*self._position.columns, self._position.stock))
        revealed = True  # A line that ends without a reveal is the player's last.
        while revealed and not won and move_count < MOVE_CAP:
            line, node_count = policy(self._decks, boards, move_count)
            line = line[: MOVE_CAP - move_count]
            revealed, won = play_line(self._decks, boards, line, self._true_values)
            moves[move_count : move_count + len(line)] = line
            move_count += len(line)
            self._node_count += node_count
            if self._control.stopped:
                return SearchResult("unknown", nodes=self._node_count, reason="timeout")
        played_moves = format_moves(moves[:move_count])
        if won:
            return SearchResult("won", played_moves, self._node_count)
        can_move = SpiderReferee(self._position, self._dealing).replay(played_moves).legal_moves()
        reason: Reason = "move cap" if move_count == MOVE_CAP else "resigned" if can_move else "stuck"
        return SearchResult("lost", played_moves, self._node_count, reason)


def run_player(
    position: Position,
    dealing: str,
    player: str,
    options: OptionValues,
    stream_seed: int,
    control: SearchControl,
) -> SearchResult:
    """Play `position` with the built-in `player`. `stream_seed` seeds this game's random numbers."""
    referee = SpiderReferee(position, dealing)
    position = referee.position()
    view = add_known_cards(referee.view(), position, options.get("knows", ()))
    dealer = Dealer(position, view, dealing, control)
    if player != "expert":
        return dealer.play_game(
            _create_tips_policy(options)
            if player == "tips"
            else _create_simple_policy(player == "greedy", stream_seed)
        )
    expert = ExpertPlayer(
        view, dealing, options["effort"], stream_seed, control, is_noisy=options["player-seed"] != 0
    )
    return _play_with_undos(dealer, expert, options.get("undos", 0))


def add_known_cards(view: Position, position: Position, knows: Collection[str]) -> Position:
    """Return `view` with the hidden cards that `knows` ("table", "stock") names copied from `position`."""
    columns_source, stock_source = (position if kind in knows else view for kind in ("table", "stock"))
    return replace(view, columns=columns_source.columns, stock=stock_source.stock)


def _play_with_undos(dealer: Dealer, expert: ExpertPlayer, max_undos: int | str) -> SearchResult:
    """Play, and retry after each loss, up to `max_undos` times.

    The expert undoes only after a loss, when it has seen the most cards. It replans from the start, so the
    undo returns to the point where the new line diverges from the old.
    """
    policy, stalled_attempts = expert.plan_turn, 0
    for undo_count in count():
        unknown_before = dealer.unknown_count
        result = dealer.play_game(policy)
        stalled_attempts = stalled_attempts + 1 if dealer.unknown_count == unknown_before else 0
        # With no unknown card, another attempt would repeat this one.
        is_exhausted = unknown_before == 0 or stalled_attempts == _MAX_STALLED_ATTEMPTS
        if result.outcome != "lost" or is_exhausted or (max_undos != UNLIMITED and undo_count == max_undos):
            break
        # The net's search is stronger while it still reveals new cards; determinization is more diverse.
        policy = expert.plan_determinized_turn if stalled_attempts or undo_count >= 2 else expert.plan_turn
    return result


def list_candidate_lines(view: Position, dealing: str, width: int) -> list[Line]:
    """Return the distinct lines to the next reveal that a beam of `width` finds."""
    decks, boards = encode_position(view, dealing)
    planner, line = get_thread_buffers(create_planner, width), np.zeros(MOVE_CAP, np.int32)
    leaves = range(*list_leaves(decks, boards, planner, load_weights("expert"), width))
    return [
        *filter(
            None,
            dict.fromkeys(
                format_moves(line[: write_leaf_line(decks, planner, leaf, line)]) for leaf in leaves
            ),
        )
    ]


def _create_simple_policy(is_greedy: bool, seed: int) -> TurnPolicy:
    beam, line = get_thread_buffers(create_beam_buffers, 1), np.zeros(MOVE_CAP, np.int32)

    def plan_turn(decks: Array, boards: Array, move_count: int) -> tuple[Array, int]:
        length = simple.plan_simple_turn(
            decks, boards, simple.GREEDY_WEIGHTS, is_greedy, seed, move_count, beam, line
        )
        return line[:length], length  # One node is expanded per move.

    return plan_turn


def _create_tips_policy(options: OptionValues) -> TurnPolicy:
    weights, effort = tips.build_tip_weights(options["without"]), options["effort"]
    heuristic, planner = tips.build_heuristic(weights, effort), get_thread_buffers(create_planner, 4 * effort)
    line = np.zeros(MOVE_CAP, np.int32)

    def plan_turn(decks: Array, boards: Array, move_count: int) -> tuple[Array, int]:
        planner.counters["expanded_count"] = 0
        length = tips.plan_tips_turn(decks, boards, weights, heuristic, 4 * effort, planner, line)
        return line[:length], int(planner.counters["expanded_count"][0])

    return plan_turn
