"""Tests of the expert's known cards, undos, lines and hints."""

from dataclasses import replace
from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from solver.core.cards import UNKNOWN
from solver.core.errors import IllegalMoveError
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.players import play as playing
from solver.games.spider.players.line_simplification import simplify_line
from solver.games.spider.rules.notation import format_move, parse_move
from tests.games.spider.positions import build_position

GAME = Spider()
REDUNDANT_MOVES_POSITION = """1: ?? ?? ?? AS
2: ?? ?? ?? ?? 6C 5S 4S
3: ?? ?? ?? ?? ?? 6D 5D
4: ?? ?? ?? ?? ?? QD
5: ?? ?? QS
6: ?? ?? ?? ?? QC JH TS
7:
8: ?? ?? ?? 9D 8D
9: ?? ?? ?? 6H 5H 4C 3H 2S AS
10: ?? ?? ?? ?? 9D 8S
stock: 50 cards
suits: 4"""
TANGLED_POSITION = """1: KH QS JH TH 9H 8S 7S 6H 5H 4S 3S 2D AD
2: JD
3: KS
4: 3S 2S AS
5: 5S
6: KS QS JS TS 9S 8S 7S 6S
7: ?? ?? ?? ?? TS 9S 8H 7H 6D 5S 4C KC QC 3C 3H 2C AC
8: ?? ?? ?? ?? KD 2H AH AS 7D JC TC 9C 8C 7C 6C 5C
9: 9D 8D
10: 5D 4D 3D
stock:
suits: 4"""


def play_expert(game, deal, **overrides):
    options = resolve_options(game.players["expert"], {"effort": 1, **overrides}, "expert")
    result = game.expert.play(deal, "expert", options, SearchControl())
    assert game.referee(deal).replay(result.moves).won == (result.outcome == "won")
    return result


def count_wins(deal_count, **overrides):
    return sum(play_expert(GAME, GAME.deal(seed), **overrides).outcome == "won" for seed in range(deal_count))


def replace_cards(deal, cards):
    """Return `deal` with `cards`, keyed by (pile, height), substituted. The last pile is the stock."""
    piles = [
        tuple(cards.get((pile, height), card) for height, card in enumerate(pile_cards))
        for pile, pile_cards in enumerate((*deal.columns, deal.stock))
    ]
    return replace(deal, columns=tuple(piles[:-1]), stock=piles[-1])


def list_hidden_locations(game, deal, moves):
    """Return the (pile, height) locations in `deal` that are still hidden after `moves`."""
    referee = game.referee(deal).replay(moves)
    tableau = {(column, height) for column, down in enumerate(referee.down) for height in range(down)}
    stock = range(len(deal.stock) - len(referee.stock), len(deal.stock))
    return tableau | {(len(deal.columns), index) for index in stock}


def record_move_histories(monkeypatch, game, deal, overrides):
    """Play `deal`, and return the move history after each line, including lines later undone."""
    histories, original_play_line, original_play_game, current_moves = (
        [],
        playing.play_line,
        playing.Dealer.play_game,
        [],
    )

    def record_line(decks, boards, line, truth):
        current_moves.extend(format_moves(line))
        histories.append(tuple(current_moves))
        return original_play_line(decks, boards, line, truth)

    with monkeypatch.context() as patch:
        patch.setattr(playing, "play_line", record_line)
        patch.setattr(
            playing.Dealer, "play_game", lambda *args: current_moves.clear() or original_play_game(*args)
        )
        play_expert(game, deal, **overrides)
    return histories


@pytest.mark.parametrize(
    "knows, undos", list(product([(), "stock", "table", "stock,table"], [0, 2, "unlimited"]))
)
def test_expert_moves_are_independent_of_unrevealed_cards(monkeypatch, knows, undos):
    overrides, changed_count = {"knows": knows, "undos": undos}, 0
    for game, seed in [(GAME, 2), *product([Spiderette()], range(3))]:
        random, deal = Random(seed), game.deal(seed)
        histories = record_move_histories(monkeypatch, game, deal, overrides)
        piles = (*deal.columns, deal.stock)
        unrevealed = {
            location
            for location in list_hidden_locations(game, deal, ())
            if ("stock" if location[0] == len(deal.columns) else "table") not in knows
        }
        # Keep the cards that are still hidden at a random point in the second half of play.
        for moves in histories[: random.randrange(len(histories) // 2, len(histories))]:
            unrevealed &= list_hidden_locations(game, deal, moves)
        locations = sorted(unrevealed)
        cards = random.sample([piles[pile][height] for pile, height in locations], len(locations))
        shuffled_deal = replace_cards(deal, dict(zip(locations, cards, strict=True)))
        reveal_indexes = (
            n for n, moves in enumerate(histories, 1) if unrevealed - list_hidden_locations(game, deal, moves)
        )
        prefix_length = next(reveal_indexes, None)
        assert (
            record_move_histories(monkeypatch, game, shuffled_deal, overrides)[:prefix_length]
            == histories[:prefix_length]
        )
        changed_count += shuffled_deal != deal
    assert changed_count or knows == "stock,table"


@pytest.mark.slow
def test_expert_wins_more_with_more_known_cards():
    assert (
        count_wins(30)
        < count_wins(30, knows="stock")
        < count_wins(30, knows="table")
        <= count_wins(30, knows="stock,table")
        == 30
    )


def test_undos_add_wins_and_leave_won_games_unchanged():
    games = [
        [play_expert(GAME, GAME.deal(seed), undos=undos) for undos in (0, 1, "unlimited")]
        for seed in range(10)
    ]
    assert all(
        more == fewer for results in games for fewer, more in pairwise(results) if fewer.outcome == "won"
    )
    none, one, unlimited = (
        sum(game.outcome == "won" for game in column) for column in zip(*games, strict=True)
    )
    assert none < one <= unlimited == 10


def test_unlimited_undos_terminate_on_unwinnable_deal():
    assert play_expert(GAME, GAME.deal(1748, "pysol"), undos="unlimited").outcome == "lost"


@pytest.mark.parametrize("effort", [1, 10, 17])
def test_player_seed_changes_the_game(effort):
    games = {
        play_expert(GAME, GAME.deal(3), effort=effort, **{"player-seed": seed}).moves for seed in range(3)
    }
    assert len(games) == 3


def count_redundant_moves(start, line):
    """Count the repeated positions in `line`, plus the move pairs that a single move can replace."""
    referee = GAME.referee(start)
    positions = [start, *(referee.replay([move]).position() for move in line)]
    redundant_count = len(positions) - len(set(positions))
    for index, pair in enumerate(pairwise(line)):
        if (
            "deal" not in pair
            and GAME.referee(positions[index]).hidden_count == GAME.referee(positions[index + 2]).hidden_count
        ):
            (source, _, count), (_, target, _) = map(parse_move, pair)
            try:
                shortcut = GAME.referee(positions[index]).replay([format_move(source, target, count)])
            except IllegalMoveError:
                continue
            redundant_count += shortcut.position() == positions[index + 2]
    return redundant_count


def test_expert_lines_have_no_redundant_moves():
    [view] = GAME.parse_positions(REDUNDANT_MOVES_POSITION.splitlines())
    assert count_redundant_moves(view, ["10-7", "8-10", "7-8", "8-7", "8-6"]) == 1
    assert [
        count_redundant_moves(view, candidate.moves)
        for candidate in GAME.expert.rank_lines(view, 3, SearchControl())
    ] == [0, 0, 0]
    for suits, seed in product((4, 2, 1), range(2)):
        game = Spider({"suits": suits})
        assert count_redundant_moves(game.deal(seed), play_expert(game, game.deal(seed), effort=3).moves) == 0


def test_hint_lines_are_distinct_and_match_review_probabilities():
    [view] = GAME.parse_positions(REDUNDANT_MOVES_POSITION.splitlines())
    advice = GAME.expert.rank_lines(view, 3, SearchControl())
    final_positions = [GAME.referee(view).replay(candidate.moves).position() for candidate in advice]
    assert len({tuple(sorted(end.columns)) for end in final_positions}) == 3
    assert (
        GAME.expert.evaluate_lines(view, [candidate.moves for candidate in advice], SearchControl()) == advice
    )
    current, best = GAME.expert.evaluate_lines(
        view, [(), GAME.expert.choose_line(view, SearchControl())], SearchControl()
    )
    assert current.win_probability == pytest.approx(best.win_probability)


def test_expert_finds_reveal_that_beam_misses_before_resigning():
    [view] = GAME.parse_positions(TANGLED_POSITION.splitlines())
    assert not playing.list_candidate_lines(view, "standard", 1000)
    [advice, *_] = GAME.expert.rank_lines(view, 3, SearchControl())
    assert sum(GAME.referee(view).replay(advice.moves).down) < sum(view.down)
    assert advice.win_probability > 0.8


def test_best_line_matches_expert_play():
    deal = GAME.deal(5)
    referee, moves = GAME.referee(deal), play_expert(GAME, deal, effort=10).moves
    for _ in range(8):
        line = GAME.expert.choose_line(referee.view(), SearchControl())
        assert line and moves[: len(line)] == line
        referee, moves = referee.replay(line), moves[len(line) :]


def test_hint_infers_single_unknown_card():
    deal = GAME.deal(0)
    view = replace_cards(deal, {(0, 0): UNKNOWN})
    assert GAME.infer_unknown_cards(view) == deal
    [advice] = GAME.expert.rank_lines(view, 3, SearchControl())
    assert advice.win_probability == 1 and GAME.referee(view).replay(advice.moves)
    two_unknown = replace_cards(view, {(1, 0): UNKNOWN})
    assert deal.columns[0][0] != deal.columns[1][0] and GAME.infer_unknown_cards(two_unknown) == two_unknown


def test_hint_plans_through_known_cards():
    deal = GAME.deal(1)
    blind = GAME.referee(deal).view()
    [blind_advice], [known_advice] = (
        GAME.expert.rank_lines(view, 1, SearchControl())
        for view in (blind, replace(blind, columns=deal.columns))
    )
    assert known_advice.moves.index("deal") == len(known_advice.moves) - 1
    assert sum(GAME.referee(deal).replay(known_advice.moves).down) < sum(deal.down) - 1
    assert known_advice.win_probability > blind_advice.win_probability


def test_hint_uses_rollouts_for_unreachable_position():
    tops = ["7C", "9H", "8S", "7S", "8C", "2D", "QS", "7S", "3C"]
    text = [
        "1: " + "?? " * 44 + "9C",
        *(f"{n}: {top}" for n, top in enumerate(tops, 2)),
        "stock: 50 cards",
        "suits: 4",
    ]
    [view] = GAME.parse_positions(text)
    [advice] = GAME.expert.rank_lines(view, 1, SearchControl())
    assert 0.2 < advice.win_probability < 0.85 and advice.trial_count == 32


def test_simplify_line_removes_cycle_but_keeps_column_swap():
    def simplify_moves(*moves):
        line = np.array([source << 8 | target << 12 | 1 << 16 for source, target in moves], np.int32)
        return format_moves(simplify_line(*encode_position(start, "standard"), line))

    start = build_position("5S", "5S", "", "<KH> 9H", width=4)
    assert simplify_moves((0, 2), (1, 0), (2, 1), (3, 2)) == ("4-3",)
    start = build_position("5S", "8S", "", "<KH> 9H", width=4)
    assert simplify_moves((0, 2), (1, 0), (2, 1), (3, 2)) == ("1-3", "2-1", "3-2", "4-3")
