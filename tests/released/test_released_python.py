"""The released names of `solver` and `solver.analysis`."""

import logging
import random
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import solver
from solver.analysis.paired import compare_many
from solver.analysis.plots import plot_differences, plot_rates
from solver.analysis.rates import deals_needed, rate_of
from tests.released.user import COLUMNS, COMPARISON, COUNTS, IDENTITY

pytestmark = pytest.mark.usefixtures("working_directory")


def solve_pyramid(seeds=range(20), **options):
    return solver.solve("pyramid", seeds, passes=3, jobs=1, **options)


def test_solve_accepts_released_keywords(caplog):
    options = {"numbering": "standard", "player": "solver", "search": "auto", "shortest": True, "jobs": 1}
    rules = {"clear": "all", "overlap": True, "waste_only": True, "drawing": "when-stuck", "faces": "ten"}
    limits = {"budget": 10**6, "timeout": 600, "memory": "2GB", "retry_unknown": True, "scheduler": None}
    for _ in range(2):
        with caplog.at_level(logging.INFO, "solver"):
            rows = solver.solve(
                game="pyramid", seeds="0-2", out=Path("run"), store="outcomes", **options, **rules, **limits
            )
    assert set(COLUMNS) <= set(rows.columns) and list(rows["seed"]) == [0, 1, 2]
    assert set(rows["rules"]) == {"clear=all drawing=when-stuck faces=ten overlap waste-only"}
    assert any(record.name.startswith("solver") for record in caplog.records)
    played = solver.solve("spider", 0, suits=1, dealing="relaxed", player="tips", effort=1, without=["tidy"])
    assert list(played["options"]) == ["effort=1 without=tidy"]
    assert set(solve_pyramid(1, player="random", player_seed=3)["options"]) == {"player-seed=3"}


def test_solve_accepts_seed_types_and_deal_paths(working_directory):
    for seeds in (range(4, 6), [5, 4], iter([4, 5]), "4,5"):
        assert list(solve_pyramid(seeds)["seed"]) == [4, 5]
    (working_directory / "deck.txt").write_text(text := str(solver.deal("pyramid", 4)))
    for path in ("deck.txt", working_directory / "deck.txt"):
        assert list(solve_pyramid(None, deal=path)["deal"]) == [text]
    assert sorted(path.name for path in working_directory.iterdir()) == ["deck.txt"]


def test_report_compare_and_plot_apis_are_compatible():
    known, played = solve_pyramid(out="known"), solve_pyramid(player="greedy")
    assert list(solver.load("known", Path("known"))["seed"]) == [*range(20)] * 2
    report = solver.report("known", played)
    assert IDENTITY | COUNTS | {"seconds"} <= set(report.columns)
    assert list(report["won"]) == [(rows["outcome"] == "won").sum() for rows in (known, played)]
    compared = solver.compare(first="known", second=played)
    assert list(compared) == [getattr(compared, name) for name in COMPARISON]
    assert compared.both + compared.only_first == report["won"][0]
    many = compare_many(runs={"greedy": played}, base=known, confidence=0.9)
    assert set(COMPARISON) <= set(many.columns) and many["difference"][0] == -compared.difference
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert plot_rates(report=report, labels=["a", "b"], marks={"half": 0.5}, axes=left) is figure
    assert plot_differences(comparisons=many, axes=right) is figure
    assert isinstance(plot_rates(report), Figure) and isinstance(plot_differences(many), Figure)


def test_rate_api_is_compatible():
    rate = rate_of(won=9731, deals=10_000, unknown=269, confidence=0.95)
    assert (rate.share, rate.low, rate.high) == tuple(rate) == pytest.approx((0.9731, 0.9697, 1), abs=1e-4)
    assert deals_needed(margin=0.005, share=0.08, confidence=0.95) == pytest.approx(11_510, abs=10)


def test_deal_and_replay_apis_are_compatible(working_directory):
    dealt = solver.deal(game="spider", seed=17, numbering="pysol", suits=2)
    assert "stock:" in str(dealt) and "<" in dealt._repr_html_()
    won = solve_pyramid().query("outcome == 'won'").iloc[0]
    replay = solver.replay(row=won)
    assert " ".join(replay.moves) == won["moves"] and "<" in replay._repr_html_()
    for drawing, name in ((dealt, "deal.html"), (replay, "game.html")):
        drawing.save(path=name)
        assert "<html" in (working_directory / name).read_text(encoding="utf-8")


def test_error_classes_and_version_are_compatible():
    assert issubclass(solver.InputError, solver.SolverError) and issubclass(solver.InputError, ValueError)
    with pytest.raises(solver.InputError):
        solver.solve("spider", 0, suits=3)
    assert solve_pyramid(0)["version"][0] == solver.__version__


class InspectingPlayer(solver.Player):
    def __init__(self, game, random):
        super().__init__(game, random)

    def choose(self, view, moves):
        assert isinstance(self.random, random.Random) and isinstance(self.game.write(view), str)
        if self.game.name == "pyramid":
            assert (len(view.pyramid), len(view.waste), view.pass_number) == (28, 0, 1)
            assert self.game.rules["passes"] == 1
        else:
            assert (len(view.columns), view.down[0], len(view.gone), view.columns[0][0]) == (10, 5, 0, -1)
            assert self.game.rules["suits"] == 4 and 0 <= view.columns[0][-1] < 52
        assert view.stock[-1] == -1
        assert view not in {self.game.referee(view).replay(moves[:1]).view()}
        return None


class StockSizeJudge(solver.Judge):
    def value(self, view):
        return -len(view.stock)


@pytest.mark.parametrize("game", ["spider", "pyramid"])
def test_player_and_judge_apis_are_compatible(game):
    assert list(solver.solve(game, 0, player=InspectingPlayer)["reason"]) == ["resigned"]
    assert solver.solve(game, 0, player=StockSizeJudge)["length"][0] > 0
