"""The routes of the Record page: a person's runs, and one run's games, win rates and mistakes."""

from statistics import fmean
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from solver.advisor.review.mistakes import OPEN_GAME_STAGE_PLIES, STAGES
from solver.analysis.control_variate import compute_row_luck, estimate_adjusted_rate
from solver.analysis.rates import Rate, rate_of
from solver.core.errors import InputError
from solver.core.formatting import format_count, format_percent
from solver.core.game import Game
from solver.storage.game_store import FinishedGame
from solver.storage.person_run import PersonRun
from solver.web import tasks
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.record import significance
from solver.web.pages.request_context import (
    build_pending_response,
    build_url,
    describe_rules,
    describe_run,
    get_app_context,
    get_session,
    get_viewed_run,
    render_app_page,
)

routes = StructBlueprint("record", __name__)

_LOSS_LABELS = {
    "resigned": "given up",
    "stuck": "no move left",
    "move cap": "too many moves",
    "hint": "ended by Hint",
    "undo": "ended by Undo",
    "solve": "opened in Solve",
}
_PLAYER_DESCRIPTIONS = {
    "tips": "a program that follows five tips from a guide to the game",
    "greedy": "a program that removes cards whenever it can",
    "expert": "our best program; it sees only the face-up cards, and never undoes a move",
}
_ADJUSTED_RATE_DESCRIPTION = (
    "your rate less the luck of the cards that turned up, which estimates it more closely"
)


class RateEstimate(Struct, rename="camel"):
    name: str
    description: str
    count_text: str  # such as "3 of 10 games"; empty for a rate that is not a count
    rate: float
    low: float
    high: float
    label: str  # the three numbers as text
    is_user: bool = False  # whether it is the player's rate, not a program's


class RatesResponse(Struct, rename="camel"):
    answer: str
    rates: list[RateEstimate]
    claimed_rate: float | None  # the win rate that a guide to the game claims
    notes: list[str] = []


class GameMistakes(Struct, rename="camel"):
    seed: str  # a JavaScript number cannot hold every seed
    lost_points: list[float]  # percentage points of win probability, for each of `STAGES`


class StageMistakes(Struct):
    name: str
    points: float  # the mean loss per game, in percentage points


class MistakesResponse(Struct, rename="camel"):
    games: list[GameMistakes]  # the oldest first
    answer: str
    stages: list[StageMistakes]
    worst_stage_text: str
    notes: list[str]


class RunLink(Struct, rename="camel"):
    label: str
    record_text: str
    date: str | None  # of the latest game
    url: str
    is_current: bool


class PlayerLink(Struct):
    name: str
    url: str


class GameSummary(Struct, rename="camel"):
    seed: str
    date: str | None
    is_won: bool
    outcome_text: str
    move_count: int
    review_url: str


class RecordPage(Struct, rename="camel"):
    runs: list[RunLink]
    other_players: list[PlayerLink]
    games: list[GameSummary]  # the latest first
    question: str
    initial_rates: RatesResponse  # those that need no background task
    play_url: str | None  # None for imported games
    practice_url: str
    directory: str
    notices: list[str]


@routes.get("/record")
def render_record_page() -> str:
    person_run, all_runs = get_viewed_run(), get_app_context().sessions.list_runs()
    claimed_rate = _get_claimed_rate(person_run.game)
    baseline_player = tasks.get_baseline_player(person_run.game)
    runs_by_other_player = {run.name: run for run in all_runs if run.name != person_run.name}
    user_runs = [
        run
        for run in all_runs
        if run.name == person_run.name and (run.games or run.run_id == person_run.run_id)
    ]
    baseline_label = f"{claimed_rate:.0%}" if claimed_rate else baseline_player
    data = RecordPage(
        runs=sorted(map(_build_run_link, user_runs), key=lambda run: run.date or "", reverse=True),
        other_players=[
            PlayerLink(name, _build_record_url(run)) for name, run in runs_by_other_player.items()
        ],
        games=list(map(_build_game_summary, reversed(person_run.games.values()))),
        question=f"Am I better than {baseline_label}?" if baseline_player else "How often do I win?",
        initial_rates=_build_rates_response(person_run),
        play_url=None if person_run.is_imported else build_url("", person_run.run_id),
        practice_url=build_url("practice"),
        directory=str(person_run.path.absolute()),
        notices=person_run.game_store.notices if person_run.game_store else [],
    )
    return render_app_page("record", f"{person_run.game.title} record", describe_run(person_run), data)


@routes.get("/api/record/rates")
def get_rates() -> RatesResponse | tuple[dict[str, Any], int]:
    """Return the player's win rate, the luck-adjusted rate, and the built-in players' rates on the deals."""
    person_run, task_queue = get_viewed_run(), get_app_context().task_queue
    game, win_flags = person_run.game, _list_win_flags(person_run)
    rows = [finished_game.row for finished_game in person_run.games.values()]
    if not (rows and (baseline_player := tasks.get_baseline_player(game))):
        return _build_rates_response(person_run)
    luck_tasks = [task_queue.submit_cached(compute_row_luck, row) for row in rows]
    tasks_by_player = {
        player: [task_queue.submit_cached(tasks.is_won_by_player, player, row) for row in rows]
        for player in (baseline_player, "expert")
    }
    progress_message = "Playing your deals with the built-in players, and weighing your luck"
    if progress := task_queue.get_progress(progress_message, *luck_tasks, *sum(tasks_by_player.values(), [])):
        return build_pending_response(progress)
    estimates, notes = [], []
    try:
        adjusted_estimate, fallback_reason = estimate_adjusted_rate(
            [row["outcome"] for row in rows], [task.result() for task in luck_tasks]
        )
        if fallback_reason:
            notes.append(f"Your rate without luck is the plain one: {fallback_reason}.")
        else:
            estimates.append(
                replace(
                    _build_estimate("You, without luck", _ADJUSTED_RATE_DESCRIPTION, adjusted_estimate),
                    is_user=True,
                )
            )
    except InputError as error:
        notes.append(f"The luck cannot be taken out: {error}.")
    try:
        win_flags_by_player = {
            player: [task.result() for task in player_tasks]
            for player, player_tasks in tasks_by_player.items()
        }
        estimates += [
            _estimate_rate(f"{player}, on your deals", _PLAYER_DESCRIPTIONS[player], player_win_flags)
            for player, player_win_flags in win_flags_by_player.items()
        ]
        paired_answer = significance.compare_with_player(
            win_flags, win_flags_by_player[baseline_player], baseline_player
        )
    except InputError as error:
        notes.append(f"The programs cannot play these deals: {error}.")
        paired_answer = f"That cannot be told, since {baseline_player} cannot play these deals."
    response = _build_rates_response(person_run, paired_answer)
    return replace(response, rates=response.rates + estimates, notes=notes)


@routes.get("/api/record/mistakes")
def get_mistakes() -> MistakesResponse | tuple[dict[str, Any], int]:
    """Return the points lost in each recent game. A pending response includes the games reviewed so far."""
    person_run, task_queue = get_viewed_run(), get_app_context().task_queue
    reviews = [
        (finished_game, task_queue.submit_cached(tasks.summarize_row_mistakes, finished_game.row))
        for finished_game in person_run.recent_games
        if finished_game.row["moves"]
    ]
    progress = task_queue.get_progress("Reviewing your games", *(task for _, task in reviews))
    summaries = [
        (finished_game, task.result())
        for finished_game, task in reviews
        if task.is_done and task.error is None
    ]
    game_points = [
        (finished_game, [100 * fraction for fraction in summary.stage_costs])
        for finished_game, summary in summaries
        if summary.is_complete
    ]
    game_mistakes = [GameMistakes(str(finished_game.seed), points) for finished_game, points in game_points]
    if progress:
        return build_pending_response(to_builtins(progress) | {"games": game_mistakes})
    means = [fmean(stage) for stage in zip(*(points for _, points in game_points), strict=True)]
    excluded_count = len(person_run.recent_games) - len(game_points)
    notes = [_describe_stages(person_run.game)]
    if excluded_count and (reason := person_run.game.uncalibrated_reason):
        notes.append(f"Left out: {format_count(excluded_count, 'game')}, since {reason}.")
    elif excluded_count:
        notes.append(f"Left out: {format_count(excluded_count, 'game')} with no move or no whole review.")
    if person_run.undos:
        notes.append("A move that rests on cards seen before an undo may look like a mistake.")
    game_numbers = {
        finished_game.seed: number for number, finished_game in enumerate(person_run.games.values(), 1)
    }
    points_by_game = {
        game_numbers[finished_game.seed]: sum(points)
        for finished_game, points in game_points
        if finished_game.date
    }
    return MistakesResponse(
        games=game_mistakes,
        answer=significance.describe_trend(points_by_game, len(game_numbers)),
        stages=[StageMistakes(name, mean) for name, mean in zip(STAGES, means, strict=False)],
        worst_stage_text=significance.describe_worst_stage(means) if means else "",
        notes=notes,
    )


def _list_win_flags(person_run: PersonRun) -> list[bool]:
    """Return whether each game of `person_run` was won, in the order of play."""
    return [finished_game.row["outcome"] == "won" for finished_game in person_run.games.values()]


def _get_claimed_rate(game: Game[Any]) -> float | None:
    return game.expert.claimed_win_rate if game.expert else None


def _build_record_url(person_run: PersonRun) -> str:
    """Return the URL of the Record page of `person_run`, within the current session."""
    run_id = get_session().run_id
    return build_url("record", run_id, **{} if person_run.run_id == run_id else {"of": person_run.run_id})


def _build_run_link(person_run: PersonRun) -> RunLink:
    numbering, win_flags = person_run.run_key.numbering, _list_win_flags(person_run)
    source = "imported" if person_run.is_imported else "" if numbering == "standard" else f"{numbering} deals"
    rules = describe_rules(person_run)
    return RunLink(
        label=", ".join(filter(None, [person_run.game.title, rules, source])),
        record_text=f"{sum(win_flags):,} won of {len(win_flags):,}",
        date=max(
            (finished_game.date for finished_game in person_run.games.values() if finished_game.date),
            default=None,
        ),
        url=_build_record_url(person_run),
        is_current=person_run.run_id == get_viewed_run().run_id,
    )


def _build_game_summary(finished_game: FinishedGame) -> GameSummary:
    row = finished_game.row
    return GameSummary(
        seed=str(finished_game.seed),
        date=finished_game.date,
        is_won=row["outcome"] == "won",
        outcome_text="won" if row["outcome"] == "won" else _LOSS_LABELS.get(row["reason"], "lost"),
        move_count=row["length"],
        review_url=build_url(f"review/{finished_game.seed}"),
    )


def _build_rates_response(person_run: PersonRun, paired_answer: str = "") -> RatesResponse:
    """Return the player's win rate. `paired_answer` is used if the game has no claimed win rate."""
    win_flags, claimed_rate = _list_win_flags(person_run), _get_claimed_rate(person_run.game)
    if not win_flags:
        return RatesResponse("", [], claimed_rate)
    answer = (
        significance.compare_with_claim(sum(win_flags), len(win_flags), claimed_rate)
        if claimed_rate
        else paired_answer
    )
    if not tasks.get_baseline_player(person_run.game):
        answer = f"You have won {sum(win_flags):,} of {format_count(len(win_flags), 'game')}."
    elif answer and person_run.undos:
        answer += " But you could undo, which makes winning easier."
    return RatesResponse(answer, [replace(_estimate_rate("You", "", win_flags), is_user=True)], claimed_rate)


def _estimate_rate(name: str, description: str, win_flags: list[bool]) -> RateEstimate:
    """Return the win rate and its interval from `win_flags`, which has one boolean per game."""
    count_text = f"{sum(win_flags):,} of {format_count(len(win_flags), 'game')}"
    return _build_estimate(name, description, rate_of(sum(win_flags), len(win_flags)), count_text)


def _build_estimate(name: str, description: str, rate: Rate, count_text: str = "") -> RateEstimate:
    value, low, high = map(format_percent if rate.high - rate.low < 0.03 else "{:.0%}".format, rate)
    return RateEstimate(name, description, count_text, *rate, label=f"{value} ({low} to {high})")


def _describe_stages(game: Game[Any]) -> str:
    """Return a sentence that defines the stages of `game`."""
    if game.referee(game.deal(0)).hidden_count:
        return "Each of the three stages lasts while a third of the hidden cards turn up."
    move_count = OPEN_GAME_STAGE_PLIES
    return f"The opening is the first {move_count} moves, and the middle game the next {move_count}."
