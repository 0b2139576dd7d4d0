"""Custom players and judges."""

import json
import linecache
import marshal
import os
import shutil
import sys
import textwrap
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from types import CodeType

import cloudpickle
import pytest
from pandas.testing import assert_frame_equal

import solver
from solver.batch.plugins.naming import format_player_name
from solver.batch.plugins.plugin import Plugin
from solver.batch.replay_check import SAMPLE_SIZE, sample_stored_games
from solver.core.cards import UNKNOWN
from solver.core.results import MOVE_CAP
from solver.games import get_game_class
from solver.storage.verification import verify_run
from tests.cli_helpers import ROOT, read_sorted_rows, run_cli, run_cli_json, start_process

JOB = "--game pyramid --seeds 0-9 --jobs 1 --out run --player own.py:Mine"

pytestmark = pytest.mark.usefixtures("working_directory")


def write_player_file(body, method="choose(self, view, moves)", base="Player", path="own.py"):
    with open(path, "w") as file:
        file.write(
            f"import solver\nclass Mine(solver.{base}):\n  def {method}:\n{textwrap.indent(body, '    ')}"
        )


@pytest.mark.parametrize("example", ["spider_player.py:Builder", "spider_judge.py:Tidy"])
def test_example_players_win_games(example):
    result = run_cli_json("--suits 1 --seeds 0-11 --out run --player", [ROOT / "examples" / example])
    assert result["won"] > 0
    assert (verify_run("run").replayed, verify_run("run").faulty) == (12, 0)


def test_judge_plays_pyramid():
    write_player_file("return view.pyramid.count(None)", "value(self, view)", "Judge")
    run_cli(JOB)
    assert read_sorted_rows("run")["cleared"].min() > 0


def test_player_receives_no_hidden_card_or_seed():
    class InspectingPlayer(solver.Player):
        def choose(self, view, moves):
            hidden = [
                card for cards, down in zip(view.columns, view.down, strict=True) for card in cards[:down]
            ]
            assert {*hidden, *view.stock} == {UNKNOWN}
            if len(view.stock) == 50:  # its generator is seeded from its view
                assert self.random.getstate() == Random(self.game.derive_rng_seed(view, 5)).getstate()
            return "deal" if "deal" in moves else None

    played = solver.solve("spider", range(3), player=InspectingPlayer, player_seed=5, jobs=1)
    assert list(played["length"]) == [5, 5, 5]
    assert set(played["options"]) == {"player-seed=5"}


def test_player_loses_by_resigning_being_stuck_or_move_cap():
    write_player_file("return 'recycle' if 'recycle' in moves else 'draw' if 'draw' in moves else None")
    run_cli(JOB)
    assert set(read_sorted_rows("run")["reason"]) == {"resigned", "stuck"}
    result = run_cli_json("--game pyramid --passes unlimited --seeds 0 --player own.py:Mine")
    assert (result["outcome"], result["reason"], result["length"]) == ("lost", "move cap", MOVE_CAP)


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (own.py, line 5)"),
        ("raise SystemExit", "raised SystemExit"),
        ("return 'recycle'", "made an illegal move: move 1, 'recycle': "),
        ("return ['draw']", "made an illegal move: move 1, ['draw']: choose() must return one move"),
    ],
)
def test_player_error_reports_seed_and_cause(statement, expected_message):
    write_player_file(f"if view.pyramid == {get_game_class('pyramid')().deal(6).pyramid}:\n  {statement}")
    assert f"seed 6: own.py:Mine {expected_message}" in run_cli(JOB, status=1).stderr
    assert set(range(6)) <= set(read_sorted_rows("run")["seed"]) and 6 not in set(
        read_sorted_rows("run")["seed"]
    )


def test_judge_must_return_number():
    write_player_file("pass", "value(self, view)", "Judge")
    assert "value() must return a number, not None" in run_cli(JOB, status=1).stderr


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        (None, "cannot read own.py"),
        ("def (", "SyntaxError"),
        ("import not_a_module", "not_a_module"),
        ("", "has nothing named 'Mine'"),
        ("def Mine(): pass", "must be a subclass of solver.Player"),
        ("import solver\nclass Mine(solver.Judge): pass", "must define value()"),
    ],
)
def test_invalid_player_is_rejected_before_run_starts(working_directory, source, expected_message):
    if source is not None:
        (working_directory / "own.py").write_text(source)
    assert expected_message in run_cli(JOB, status=2).stderr
    assert not (working_directory / "run").exists()


def test_edited_player_cannot_resume_run():
    write_player_file("return None")
    first = run_cli_json(JOB)
    assert run_cli_json(JOB)["new"] == 0
    write_player_file("return moves[0]")
    assert "A run holds one version" in run_cli(JOB, status=2).stderr
    second = run_cli_json(JOB.replace("run", "second"))
    assert [line["version"] for line in run_cli_json("report run second")["runs"]] == [
        first["version"],
        second["version"],
    ]


@pytest.mark.parametrize("sweep", ["", "--passes 1,1"])
def test_player_resumes_only_with_explicit_out(working_directory, sweep):
    write_player_file("return 'draw' if len(view.waste) < int(open('weights').read()) else None")

    def run_player(extra_arguments=""):
        result = run_cli_json(
            f"--game pyramid --seeds 0-2 --jobs 1 --player own.py:Mine {sweep} {extra_arguments}"
        )
        run = result.get("runs", [result])[0]
        return run["new"], set(read_sorted_rows(run["out"])["length"])

    for draws in (1, 2):
        (working_directory / "weights").write_text(str(draws))
        assert run_player() == (3, {draws})
    assert run_player("--out results/runs") == (0, {2})


def test_declared_version_is_part_of_row_version(working_directory):
    source = "import solver\nclass Mine(solver.Player):\n  {}\n  def choose(self, view, moves): pass"
    (working_directory / "own.py").write_text(source.format("version = open('weights').read()"))
    for weights, status in [("1", 0), ("1", 0), ("2", 2)]:
        (working_directory / "weights").write_text(weights)
        run_cli(JOB, status=status)
    for line, status in [("version = property(id)", 2), ("def __init__(self, *_): self.version = 1", 1)]:
        (working_directory / "own.py").write_text(source.format(line))
        assert "version" in run_cli(JOB.replace("run", "other"), status=status).stderr


def test_report_rejects_conflicting_games_of_one_player():
    write_player_file("return None")
    run_cli(JOB)
    lost = solver.load("run")
    with pytest.raises(solver.InputError, match="both won and lost seed 0"):
        solver.report(lost, lost.assign(outcome="won"))


def test_solve_copies_globals_to_every_worker(working_directory, monkeypatch):
    (working_directory / "tuned_settings.py").write_text("MORE = 0")
    (working_directory / "tuned.py").write_text("""
import functools, solver, time, tuned_settings
DRAWS = 1
@functools.cache
def wanted(): return DRAWS + tuned_settings.MORE
class Mine(solver.Player):
    def choose(self, view, moves):
        time.sleep(0.01)
        return "draw" if len(view.waste) < wanted() else None
""")
    monkeypatch.syspath_prepend(working_directory)
    tuned = import_module("tuned")
    before = solver.solve("pyramid", 0, player=tuned.Mine)
    tuned.DRAWS, tuned.tuned_settings.MORE = 2, 1
    after = solver.solve("pyramid", range(40), player=tuned.Mine, jobs=2)
    assert set(after["length"]) == {3}
    with pytest.raises(solver.InputError, match="played two different games on seed 0"):
        solver.report(before, after)
    assert solver.solve("pyramid", 0, player="tuned:Mine")["length"][0] == 1  # a name reloads the files


def test_solve_copies_the_other_globals_of_a_module_with_a_lock(working_directory, monkeypatch, caplog):
    (working_directory / "locking.py").write_text("""
import solver, threading
LOCKS, DRAWS = {"a": threading.Lock()}, 1
class Mine(solver.Player):
    lock = threading.Lock()
    def choose(self, view, moves):
        with LOCKS["a"], self.lock:
            return "draw" if len(view.waste) < DRAWS else None
""")
    monkeypatch.syspath_prepend(working_directory)
    locking = import_module("locking")
    locking.DRAWS = 3
    assert solver.solve("pyramid", 0, player=locking.Mine)["length"][0] == 3
    assert "its own locking:LOCKS, locking:Mine.lock, which" in caplog.text


def test_sweep_refuses_different_players_with_one_name_and_source():
    def create_player(index):
        class IndexPlayer(solver.Player):
            def choose(self, view, moves):
                return moves[index]

        return IndexPlayer

    with pytest.raises(solver.InputError, match="two different players"):
        solver.solve("pyramid", range(3), player=[create_player(0), create_player(-1)])


def test_format_player_name_distinguishes_arguments():
    def create_scaler(factor):
        return lambda value: factor * value

    arguments = [frozendict(a=0), frozendict(a=1), lambda: 1, lambda: 2, create_scaler(1), create_scaler(2)]
    names = [format_player_name(partial(DrawingPlayer, draws=argument)) for argument in arguments]
    assert len(set(names)) == len(arguments)
    assert format_player_name(partial(DrawingPlayer, draws=create_scaler(2))) == names[-1]


def run_cell(source, filename):
    """Execute `source` as a notebook does, and return its class `Mine`."""
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    namespace = {"__name__": "__main__", "solver": solver}
    exec(compile(source, filename, "exec"), namespace)
    return namespace["Mine"]


def test_version_depends_only_on_the_source_that_the_player_uses():
    source = """
def count_draws(): return 1
class Mine(solver.Player):
    depth = 1
    def choose(self, view, moves): return count_draws()
"""
    cells = [
        source,
        f"seeds = range(9)\n{source}",
        source.replace("return 1", "return 2"),
        source.replace("depth = 1", "depth = 2"),
        f"{source}Mine.version = '2'",
    ]
    versions = [Plugin.from_factory(run_cell(cell, f"<cell {i}>")).version for i, cell in enumerate(cells)]
    assert versions[0] == versions[1] and len(set(versions)) == 4


def test_version_of_a_file_is_that_of_release_0_4():
    write_player_file("return None")
    assert Plugin.from_name("own.py:Mine").version == "c77fec2b"


DEFERRED_NAMES = """
import dataclasses, solver, typing
lazy import deferred_helper, not_installed, xml.dom.minidom
lazy from fractions import Fraction
if typing.TYPE_CHECKING:
    from nowhere import Game, View
@dataclasses.dataclass
class Memory:
    last: View | None = None
class Pair(typing.NamedTuple):
    view: View
class Mine(solver.Player):
    cached: View
    def __init__(self, game: Game, random: not_installed.Random) -> None:
        self.memory = Memory()
    def choose[T](self, view: View, moves: list[T]) -> T | None:
        if not moves:
            not_installed.debug()
        self.memory.last = Pair(xml.dom.minidom.Document())
        return "draw" if len(view.waste) < Fraction(deferred_helper.DRAWS) else None
"""


@pytest.mark.parametrize("kind", ["file", "module", "notebook"])
def test_solve_accepts_type_checking_annotations_and_lazy_imports(working_directory, monkeypatch, kind):
    source = DEFERRED_NAMES.replace("deferred_helper", f"deferred_{kind}_helper")
    (working_directory / "deferred.py").write_text(source)
    (working_directory / f"deferred_{kind}_helper.py").write_text("DRAWS = 2")
    monkeypatch.syspath_prepend(working_directory)
    player = "deferred.py:Mine"
    if kind != "file":
        player = run_cell(source, "<cell>") if kind == "notebook" else import_module("deferred").Mine
    played = solver.solve("pyramid", 0, player=player)
    assert played["length"][0] == 2
    if kind != "file":  # resolving the imports has not changed the version
        assert played["version"][0].endswith(Plugin.from_factory(player).version)


def test_solve_reports_the_file_and_line_of_an_error_in_a_class(working_directory, monkeypatch):
    def reduce_like_cloudpickle_3_1_3(code):
        return marshal.loads, (marshal.dumps(code.replace(co_filename="<dynamic-code>")),)

    monkeypatch.setitem(cloudpickle.Pickler.dispatch_table, CodeType, reduce_like_cloudpickle_3_1_3)
    write_player_file("1 / 0", path="failing.py")
    monkeypatch.syspath_prepend(working_directory)
    with pytest.raises(solver.SolverError, match=r"ZeroDivisionError: .* \(failing.py, line 4\)"):
        solver.solve("pyramid", 0, player=import_module("failing").Mine)


@pytest.mark.parametrize("store", ["games", "outcomes"])
@pytest.mark.parametrize("seeds", ["0-9", "0-19", "50-59"])
def test_solve_refuses_a_run_of_other_weights(working_directory, store, seeds):
    write_player_file("return 'draw' if len(view.waste) < int(open('weights').read()) else None")
    (working_directory / "weights").write_text("1")
    run_cli(JOB, f"--store {store}")
    stored = read_sorted_rows("run")
    (working_directory / "weights").write_text("2")
    assert "another version of own.py:Mine" in run_cli(JOB.replace("0-9", seeds), status=2).stderr
    assert_frame_equal(read_sorted_rows("run"), stored)
    (working_directory / "weights").write_text("1")
    assert run_cli_json(JOB.replace("0-9", seeds))["new"] == (0 if seeds == "0-9" else 10)


def test_solve_replays_a_bounded_sample_of_the_whole_run(monkeypatch):
    monkeypatch.setattr("solver.storage.writer.MAX_PART_BYTES", 1)
    write_player_file("print('playing')\nreturn None")
    for seeds in ("0-99", "100-199"):
        run_cli(JOB.replace("0-9", seeds))
    sample = sample_stored_games(Path("run"))
    assert len(sample) == SAMPLE_SIZE and min(sample) < 100 <= max(sample)
    assert run_cli(JOB).stderr.count("playing\n") == SAMPLE_SIZE


def test_module_player_is_reproducible_and_may_print():
    body = "import os, time; print(os.getpid()); time.sleep(PAUSE); return self.random.choice(moves)"
    write_player_file(body.replace("PAUSE", "0.002 * ('PAUSE' in os.environ)"), path="chatty.py")
    job = "--game pyramid --seeds 0-99 --player chatty:Mine"
    with start_process(job, "--jobs 2 --out many --json", env=os.environ | {"PAUSE": ""}) as process:
        result, printed = process.communicate(timeout=180)
    assert json.loads(result)["deals"] == 100
    assert len({line for line in printed.splitlines() if line.isdigit()}) > 1
    run_cli(job, "--jobs 1 --out one")
    assert_frame_equal(read_sorted_rows("many"), read_sorted_rows("one"))


@pytest.mark.parametrize("kind", ["file", "module"])
def test_version_changes_with_any_imported_module(working_directory, kind):
    files = {
        f"{kind}_pack/near.py": "from . import far",
        f"{kind}_pack/far.py": "N = 0",
        f"{kind}_late.py": "N = 0",
        f"{kind}_main.py": f"""
import solver
from {kind}_pack import near
class Mine(solver.Player):
    def choose(self, view, moves):
        import {kind}_late as late
        return "draw" if len(view.waste) < near.far.N + late.N + N else None
N = 0""",
    }
    (working_directory / f"{kind}_pack").mkdir()
    for name, text in files.items():
        (working_directory / name).write_text(text)
    job = f"--game pyramid --seeds 0-1 --jobs 1 --player {kind}_main{'.py' * (kind == 'file')}:Mine"
    versions = {run_cli_json(job)["version"]}
    for length, name in enumerate(list(files)[1:], 1):
        (working_directory / name).write_text(files[name] + " + 1")
        result = run_cli_json(job)
        versions.add(result["version"])
        assert set(read_sorted_rows(result["out"])["length"]) == {length} and len(versions) == length + 1


def test_player_name_is_independent_of_path_notation(working_directory):
    write_player_file("return None")
    job = "--game pyramid --seeds 0-4 --jobs 1 --player"
    result = [
        run_cli_json(job, [f"{prefix}own.py:Mine"], "--out first")
        for prefix in ("", "./", f"{working_directory}{os.sep}")
    ]
    assert [(item["player"], item["new"]) for item in result] == [("own.py:Mine", new) for new in (5, 0, 0)]
    (working_directory / "below").mkdir()
    os.chdir("below")
    assert run_cli_json(job, "../own.py:Mine --out ../run")["new"] == 5
    assert run_cli_json(job, [f"{working_directory / 'own.py'}:Mine"], "--out ../run")["new"] == 0
    shutil.copy("../own.py", "own.py")
    assert "holds another run" in run_cli(job, "own.py:Mine --out ../run", status=2).stderr


def test_timeout_interrupts_looping_player():
    start = get_game_class("pyramid")().deal(6).pyramid
    write_player_file(
        f"import time\nwhile view.pyramid == {start} and view.waste:\n  time.sleep(0.01)\n"
        "return None if view.waste else 'draw'"
    )
    assert "Seed 6: own.py:Mine was stopped by --timeout" in run_cli(JOB, "--timeout 3").stderr
    stored_rows = read_sorted_rows("run")
    assert (
        list(stored_rows["reason"] == "timeout") == [seed == 6 for seed in range(10)]
        and stored_rows["moves"][6] == "draw"
    )


def test_uninterruptible_player_ends_run(monkeypatch):
    monkeypatch.setattr("solver.batch.plugins.timeout.GRACE_PERIOD_SECONDS", 0.1)
    write_player_file("import time; time.sleep(300)")
    assert "seed 0: own.py:Mine ran past --timeout" in run_cli(JOB, "--timeout 2", status=1).stderr


class DrawingPlayer(solver.Player):
    def __init__(self, game, random, draws, unused=None):
        self.draws = draws

    def choose(self, view, moves):
        return "draw" if len(view.waste) < self.draws else None


def test_partial_arguments_distinguish_players():
    settings = [
        {"draws": 1},
        {"draws": 2},
        {"draws": 2, "unused": {"a": 1}},
        {"draws": 2, "unused": {"a": 2}},
    ]
    runs = [
        solver.solve("pyramid", range(2), player=partial(DrawingPlayer, **item))
        for item in [*settings, settings[-1]]
    ]
    assert [run["length"][0] for run in runs[:2]] == [1, 2]
    players = list(solver.report(*runs)["player"])
    assert len(players) == len(set(players)) == 4 and players[0].endswith(":DrawingPlayer(draws=1)")
    for invalid_player in (DrawingPlayer, partial(DrawingPlayer, draw=1), partial(print)):
        with pytest.raises(solver.InputError, match="cannot be made from|must be a subclass"):
            solver.solve("pyramid", 0, player=invalid_player)


def test_notebook_player_gets_fresh_copy_of_globals():
    cell = {"__name__": "__main__", "solver": solver, "DRAWS": [1], "seen": []}
    exec(
        "def enough(view): return any(len(view.waste) >= DRAWS[place] for place in [0])\n"
        "class Mine(solver.Player):\n"
        "    def choose(self, view, moves):\n"
        "        seen.append(view)\n"
        "        return None if enough(view) else 'draw'",
        cell,
    )
    runs = []
    for draws in (1, 2, 1):
        cell["DRAWS"] = [draws]
        runs.append(solver.solve("pyramid", 0, player=cell["Mine"]))
    assert [run["length"][0] for run in runs] == [1, 2, 1] and cell["seen"] == []
    assert list(solver.report(runs[0], runs[2])["deals"]) == [1]
    with pytest.raises(solver.InputError, match="not of one player"):
        solver.report(*runs)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, paths do not depend on the locale")
def test_non_ascii_paths_work_in_c_locale(working_directory):
    (working_directory / "é").mkdir()
    write_player_file("return None", path="é/pé.py")
    write_player_file("return None", path=os.fsdecode(b"\xe9.py"))
    ascii_environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    with start_process(
        "--game pyramid --seeds 0-1 --player é/pé.py:Mine --out é/rün --json", env=ascii_environment
    ) as process:
        result, expected_message = process.communicate(timeout=180)
    assert json.loads(result)["out"] == "é/rün" and set(read_sorted_rows("é/rün")["player"]) == {
        "é/pé.py:Mine"
    }, expected_message
    assert run_cli_json(JOB.replace("own", os.fsdecode(b"\xe9")))["player"] == r"\xe9.py:Mine"


def test_judge_evaluates_more_lines_at_higher_effort():
    write_player_file(
        "print('a line')\nreturn -sum(view.down) - len(view.stock)", "value(self, view)", "Judge"
    )
    job = "--suits 1 --seed 0 --player own.py:Mine --json --effort"
    low_effort, high_effort = run_cli(job, "1"), run_cli(job, "60")
    assert json.loads(high_effort.stdout)["options"] == "effort=60"
    assert high_effort.stderr.count("a line") > 2 * low_effort.stderr.count("a line") > 0
    write_player_file("return None")
    assert "--effort is not an option" in run_cli(job, "1", status=2).stderr


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_timeout_is_resent_after_finalizer_swallows_it():
    class LoopingFinalizer:
        def __del__(self):
            while True:
                pass

    class LoopingPlayer(solver.Player):
        def choose(self, view, moves):
            LoopingFinalizer()
            while True:
                pass

    assert list(solver.solve("pyramid", 0, player=LoopingPlayer, timeout=0.05, jobs=1)["reason"]) == [
        "timeout"
    ]
