import sys

import pytest
from IPython.core.formatters import DisplayFormatter
from pandas.testing import assert_frame_equal

import solver
from solver.analysis.curves import plot_sweep
from solver.analysis.plots import plot_rates
from solver.analysis.rates import rate_of
from tests.cli_helpers import run_cli, start_process

pytestmark = pytest.mark.usefixtures("working_directory")


def test_solve_matches_cli_rows_and_writes_no_files(working_directory):
    rows = solver.solve("pyramid", range(20), passes=3, waste_only=True, shortest=True)
    assert not list(working_directory.iterdir())
    run_cli("--game pyramid --seeds 0-19 --passes 3 --waste-only --shortest --out run")
    assert_frame_equal(rows.drop(columns="seconds"), solver.load("run").drop(columns="seconds"))


def test_solve_resumes_run_and_returns_requested_seeds():
    first = solver.solve("pyramid", "0-9", out="run")
    second = solver.solve("pyramid", [12, 5], out="run")
    assert list(second["seed"]) == [5, 12] and second["seconds"][0] == first["seconds"][5]
    assert list(solver.report("run", first)["deals"]) == [11]
    assert solver.compare("run", second).deals == 2


def test_deal_and_replay_return_displayable_boards():
    assert str(solver.deal("spider", 17, suits=2)) == run_cli("deal --seed 17 --suits 2").stdout.strip()
    won = solver.solve("pyramid", range(9), passes=3).query("outcome == 'won'")
    for row in (won.iloc[0], won[:1], next(won.itertuples())):
        assert solver.replay(row).moves == tuple(won["moves"].iloc[0].split())
    assert "<iframe" in solver.replay(won.iloc[0])._repr_html_()


@pytest.mark.parametrize(
    "invalid_arguments",
    [{"suits": 3}, {"passes": 2}, {"sutis": 2}, {"budget": -1}, {"jobs": 1.5}, {"player": print}],
)
def test_solve_rejects_invalid_arguments(invalid_arguments):
    with pytest.raises(solver.InputError, match=next(iter(invalid_arguments))):
        solver.solve("spider", 0, **invalid_arguments)


def test_solve_sends_script_class_to_workers_without_main_guard(working_directory):
    (working_directory / "script.py").write_text(
        "import os, time, solver\n"
        "print('begun')\n"
        "class Mine(solver.Player):\n"
        "    def choose(self, view, moves):\n"
        "        open(f'{os.getpid()}.pid', 'w').close()\n"
        "        time.sleep(0 if sum(name.endswith('.pid') for name in os.listdir()) > 1 else 0.05)\n"
        "print(len(solver.solve('pyramid', range(1000), player=Mine, jobs=2)))\n"
    )
    with start_process("script.py", command=[sys.executable]) as process:
        assert process.communicate(timeout=180) == ("begun\n1000\n", "")
    assert len(list(working_directory.glob("*.pid"))) == 2


def test_solve_accepts_report_values_as_options():
    runs = [solver.solve("pyramid", 0, passes=[1, "unlimited"], overlap=[False, True], jobs=1)]
    runs += [solver.solve("spiderette", 0, player=player, effort=1, jobs=1) for player in ("tips", "expert")]
    table = solver.report(*runs)
    options = list(table)[list(table).index("version") + 1 :]
    for _, row in table.iterrows():
        rerun = solver.solve(row["game"], 0, player=row["player"], jobs=1, **row[["suits", *options]])
        assert list(rerun.iloc[0][["rules", "options"]]) == list(row[["rules", "options"]])


def test_report_and_compare_support_20_digit_pysolfc_seeds():
    seeds = [5, 31415926535897932384, 31415926535897932385]
    rows = solver.solve("spider", seeds, numbering="pysolfc", player="greedy", jobs=1)
    assert list(solver.report(rows, rows)["deals"]) == [3] and solver.compare(rows, rows[1:]).deals == 2


class Explorer(solver.Player):
    def choose(self, view, moves):
        return moves[-1] if self.random.random() < 0.3 else None


@pytest.mark.parametrize(("player", "deal_count"), [("random", 3000), (Explorer, 600)])
def test_player_seeds_agree_within_their_intervals(player, deal_count):
    """Each game needs its own random stream: a shared one gave `random` rates from 2.0% to 11.8%."""
    rows = solver.solve("pyramid", range(deal_count), passes=3, player=player, player_seed=[0, 1, 5], jobs=1)
    events = rows["outcome"] == "won" if player == "random" else rows["length"] > 0
    rates = [
        rate_of(int(count), deal_count, confidence=0.99) for count in events.groupby(rows["options"]).sum()
    ]
    assert 0 < max(rate.low for rate in rates) < min(rate.high for rate in rates) < 0.5


def test_plots_display_without_pyplot():
    table = solver.report(solver.solve("pyramid", range(5), passes=[1, 2], jobs=1))
    for figure in (plot_rates(table), plot_sweep(table)):
        assert DisplayFormatter().format(figure)[0]["image/png"]
