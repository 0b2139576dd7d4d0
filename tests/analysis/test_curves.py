import pytest

import solver
from solver.analysis.curves import plot_sweep
from solver.analysis.paired import compare_many
from solver.analysis.plots import plot_rates
from tests.cli_helpers import run_cli, run_cli_json


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    solver.solve(
        "pyramid", range(40), passes=[3, "unlimited", 1], player=["solver", "greedy"], out=out, jobs=1
    )
    return out


def test_plot_sweep_draws_one_curve_per_player(sweep):
    report = solver.report(sweep)
    (axes,) = plot_sweep(report, marks={"guide": 0.08}).axes
    drawn = {line.get_label().split()[0]: list(line.get_ydata()) for line in axes.lines}
    rates = {player: list(rows.sort_values("passes")["rate"]) for player, rows in report.groupby("player")}
    assert drawn == {**rates, "guide": [0.08, 0.08]}
    ticks = sorted(
        zip(axes.get_xticks(), (label.get_text() for label in axes.get_xticklabels()), strict=True)
    )
    assert [text for _, text in ticks] == ["1", "3", "unlimited"]


def test_plot_sweep_draws_panels_and_constant_lines(sweep):
    rows = solver.load(sweep)
    greedy = rows[rows["player"] == "greedy"].assign(player="expert")
    efforts = [greedy.assign(options=f"effort={effort}") for effort in (1, 2, 4, 9)]
    figure = plot_sweep(solver.report(rows, *efforts))
    assert [axes.get_xlabel() for axes in figure.axes] == ["effort"] * 3
    assert [len(line.get_xdata()) for line in figure.axes[0].lines] == [2, 2, 4]
    assert len(plot_sweep(solver.report(rows, *efforts), along="passes").axes) == 1
    with pytest.raises(solver.InputError, match="passes, effort"):
        plot_sweep(solver.report(rows, *efforts), along="player")


def test_plot_sweep_falls_back_to_plot_rates(sweep):
    (axes,) = plot_sweep(solver.report(sweep).query("passes == 3")).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["greedy", "solver"]


def test_report_plot_draws_and_validates_marks(sweep, working_directory, monkeypatch):
    drawn = []
    monkeypatch.setattr("solver.cli.report.save_plot", lambda figure, path: drawn.append(figure))
    run_cli("report", sweep, "--plot a.png --mark 8% --mark 0.25 --mark $^$=50")
    assert {line.get_label(): line.get_ydata()[0] for line in drawn[0].axes[0].lines[2:]} == {
        "8%": 0.08,
        "25%": 0.25,
        "$^$, 50%": 0.5,
    }
    drawn[0].savefig("a.png")
    for invalid_arguments in (
        "--mark 8%",
        "--plot a.png --mark 1",
        "--plot a.png --mark 120%",
        "--plot a.png --mark nan",
    ):
        assert "--mark" in run_cli("report", sweep, invalid_arguments, status=2).stderr


def test_compare_accepts_sweep_directory(sweep):
    base = sweep / "pyramid_greedy.parquet"
    report = solver.report(sweep)
    expected = list(report["rate"][1:] - report["rate"][0])
    comparisons = run_cli_json("compare", sweep, base)["comparisons"]
    assert [line["difference"] for line in comparisons] == pytest.approx(expected)
    assert list(compare_many(sweep, base)["difference"]) == pytest.approx(expected)
    assert "two runs" in run_cli("compare", base, status=2).stderr
    assert "name one of them" in run_cli("show", sweep, "--seeds 1", status=2).stderr


def test_plot_rates_axis_includes_rates_and_marks(sweep):
    low = solver.report(sweep).head(2).assign(rate=0.09, low=0.08, high=[0.10, 0.11])
    for marks, max_rate in (({}, 0.11), ({"guide": 0.3}, 0.3)):
        left, right = plot_rates(low, marks=marks).axes[0].get_xlim()
        assert -0.01 < left <= 0 and max_rate < right < 1.1 * max_rate
