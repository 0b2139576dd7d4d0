"""The Practice page: exercise selection, scheduling, routes and browser behaviour."""

import time
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import solver
from solver.core.cards import UNKNOWN
from solver.rendering.frames import iter_frames
from solver.storage.practice_store import Attempt, PracticeStore
from solver.web.practice import fallback_exercises, selection
from solver.web.practice.scheduler import RETRY_INTERVAL_TURNS, REVIEW_INTERVAL_SECONDS
from solver.web.task_queue import WorkerQueue
from solver.web.worker import execute_task
from tests.web.page_driver import DESKTOP, PHONE, PHONE_LANDSCAPE

PANEL_SELECTOR = "#panel button, #panel p, #status span"


@pytest.fixture(autouse=True)
def disable_prefetch(monkeypatch):
    """Disable prefetching, which only adds time when tasks run synchronously."""
    monkeypatch.setattr(selection, "PREFETCH_COUNT", 0)


class PracticeClient:
    def __init__(self, start_app):
        self._start_app = start_app

    @property
    def state(self):
        return self._start_app.current.client.get("/api/practice").json["state"]

    @property
    def exercise(self):
        assert self.state
        return PracticeStore(self._start_app.current.session.game_store).state.attempt.exercise

    def post_action(self, action, status=200, **fields):
        response = self._start_app.current.post(
            f"practice/{action}", status, **{"revision": self.state["revision"], **fields}
        )
        return response.get("state", response)

    def play(self, line):
        """Play `line` and return the verdict, which may come before the end of a winning line."""
        for move in line:
            if verdict := self.post_action("move", move=move)["verdict"]:
                return verdict
        raise AssertionError("the line was not judged")

    def complete_exercise(self, is_correct):
        exercise = self.exercise
        assert self.play(exercise.better_line if is_correct else exercise.played_line)["kind"] == (
            "right" if is_correct else "wrong"
        )
        self.post_action("next")
        return exercise


@pytest.fixture
def practice(start_app):
    return PracticeClient(start_app)


def list_known_cards(state):
    return sorted(card for card in state["layout"]["cards"] if card != UNKNOWN)


@pytest.mark.parametrize(
    ("game", "rules", "player"),
    [
        ("spider", {"suits": 2}, "tips"),
        ("spiderette", {"dealing": "relaxed"}, "tips"),
        ("simple-simon", {}, ""),
        ("pyramid", {}, "greedy"),
        ("pyramid", {"passes": 2, "waste-only": True, "goal-cards": "4A"}, "greedy"),
    ],
)
def test_practice_uses_fallback_exercise_for_empty_record(start_app, practice, game, rules, player):
    server = start_app(game, rules)
    play_state, exercise = server.state, practice.exercise
    assert exercise.player == player and practice.state["verdict"] is None
    verdict = practice.play(exercise.played_line)
    assert verdict["kind"] == "wrong" and [line["name"] for line in verdict["lines"]] == [
        "yours",
        "better",
        "played",
    ]
    practice.post_action("again")
    assert practice.play(exercise.better_line)["kind"] == "right"
    assert practice.state["summary"] == "0 learnt, 1 to come back"  # A retry does not count as learnt.
    assert server.state == play_state and solver.load("run").empty


def test_practice_orders_user_mistakes_by_cost_and_sends_only_seen_cards(start_app, practice):
    server = start_app("spiderette", {"suits": 2})
    game, costs = server.session.game, []
    games_by_deal = {
        game.write(game.deal(seed)): (seed, server.add_game(seed, "greedy").moves) for seed in (11, 12)
    }
    while (exercise := practice.exercise).player is None:
        seed, moves = games_by_deal[exercise.deal]
        assert (
            exercise.previous_moves + exercise.played_line
            == moves[: len(exercise.previous_moves + exercise.played_line)]
        )
        *_, frame = iter_frames(game, game.deal(seed), exercise.previous_moves)
        seen_cards = sorted(
            card for pile in frame.layout.piles for card in pile.cards[pile.face_down_count :]
        )
        assert (
            list_known_cards(practice.state) == seen_cards
            and "your game" in practice.state["source"]
            and practice.state["date"]
        )
        assert (
            practice.play(exercise.better_line)["kind"] == "right"
            and list_known_cards(practice.state) == seen_cards
        )
        costs.append(exercise.cost)
        practice.post_action("next")
    assert len(costs) > 2 and costs == sorted(costs, reverse=True) and len(solver.load("run")) == 2


def test_practice_counts_user_mistakes_waiting_behind_fallback_exercise(start_app, practice):
    server = start_app("spiderette", {"suits": 2})
    assert practice.state["context"].startswith("No new mistake of your own is waiting.")
    server.add_game(11, "greedy")
    context, user_exercise_count = practice.state["context"], 0
    while practice.post_action("next")["date"]:
        user_exercise_count += 1
    assert user_exercise_count > 0 and context.startswith(f"{user_exercise_count} new mistake")
    assert practice.state["context"].startswith("No new mistake")


def test_practice_responses_are_independent_of_unseen_cards(start_app, practice):
    session = start_app("spiderette").session
    game, exercise, responses = session.game, practice.exercise, []
    (start,) = game.parse_positions(exercise.deal.splitlines())
    other = game.write(game.sample(game.mask_unseen_cards(start, exercise.previous_moves), Random(0)))
    assert other != exercise.deal
    for deal in (exercise.deal, other):
        store = PracticeStore(session.game_store)
        store.save(replace(store.state, attempt=Attempt(replace(exercise, deal=deal))))
        responses.append(
            [
                practice.post_action("move", move=move) | {"revision": 0, "summary": ""}
                for move in exercise.played_line
            ]
        )
    assert [state | {"isRepetition": 0} for state in responses[0]] == [
        state | {"isRepetition": 0} for state in responses[1]
    ]


def test_failed_exercise_repeats_across_restarts_until_learnt(start_app, practice, monkeypatch):
    start_app("spiderette")
    failed_exercise = practice.complete_exercise(is_correct=False)
    assert failed_exercise not in [
        practice.complete_exercise(is_correct=True) for _ in range(RETRY_INTERVAL_TURNS)
    ]
    start_app("spiderette")
    assert practice.state["isRepetition"] and practice.complete_exercise(is_correct=True) == failed_exercise
    assert practice.state["summary"] == "3 learnt, 1 to come back" and practice.exercise != failed_exercise
    start_app("spiderette")
    monkeypatch.setattr(
        "solver.web.practice.scheduler.time",
        SimpleNamespace(time=lambda: time.time() + REVIEW_INTERVAL_SECONDS),
    )
    practice.complete_exercise(is_correct=True)
    assert (
        practice.complete_exercise(is_correct=True) == failed_exercise
        and practice.state["summary"] == "5 learnt, 0 to come back"
    )


def test_practice_hints_follow_better_line_and_reschedule_exercise(start_app, practice):
    start_app("spiderette")
    exercise, state = practice.exercise, practice.state
    assert state["hint"] is None
    while not state["verdict"]:
        state = practice.post_action("move", move=practice.post_action("hint")["hint"]["move"])
    assert state["ply"] == len(exercise.better_line) and state["verdict"]["text"].endswith(
        "It will come back."
    )


def test_attempt_survives_restart_and_invalid_requests(start_app, practice):
    start_app("spiderette")
    before = practice.state
    assert "no move to take back" in practice.post_action("undo", 400)["error"]
    assert "moved on" in practice.post_action("next", 409, revision=1)["error"]
    for action, fields in [
        ("again", {}),
        ("move", {"move": "1-1"}),
        ("move", {}),
        ("next", {"revision": "1"}),
    ]:
        practice.post_action(action, 400, **fields)
    assert practice.state == before
    answer_state = practice.post_action("show")
    start_app("spiderette")
    assert practice.state == answer_state and [line["name"] for line in answer_state["verdict"]["lines"]] == [
        "better",
        "played",
    ]
    assert "is over" in practice.post_action("move", 400, move="deal")["error"]


def test_practice_resets_corrupt_state_with_notice(start_app, practice):
    server = start_app("spiderette")
    practice.complete_exercise(is_correct=False)
    for path in Path("run").glob("*practice*"):
        path.write_text("damaged")
    assert (
        practice.state["summary"] == "0 learnt, 0 to come back" and "practised" in server.state["notices"][0]
    )


def test_practice_routes_do_not_block_on_tasks(start_app, practice, monkeypatch):
    server, pending_tasks = start_app("spiderette"), []
    server.add_game(11, "greedy")
    monkeypatch.setattr(WorkerQueue, "add", lambda _, task: pending_tasks.append(task))
    assert "in your games" in server.client.get("/api/practice").json["progress"]["message"]
    pending_tasks[0].finish(execute_task(pending_tasks[0].function, pending_tasks[0].arguments))
    for move in practice.exercise.played_line:
        state = practice.post_action("move", move=move)
    assert state["scoringStatus"] and not (state["actions"] or state["verdict"]) and len(pending_tasks) == 2


def test_practice_reports_when_no_exercise_exists(start_app, monkeypatch):
    monkeypatch.setattr(fallback_exercises, "BATCH_DEAL_COUNT", 1)
    server = start_app("pyramid", {"goal-score": 100_000})
    assert "no clear mistake" in server.client.get("/api/practice").json["noExerciseMessage"]


def get_move_points(driver, state, move):
    """Return the source and target points of `move` on the Practice page."""
    gesture = next(gesture for gesture in state["actions"]["gestures"] if gesture["move"] == move)
    piles = {index: pile for scene in state["scenes"] for index, pile in scene["piles"].items()}
    kinds = [pile["kind"] for pile in state["layout"]["piles"]]

    def get_card_point(pile, count=1):
        card_ids, slot = piles[str(pile)]["cardIds"], sum(kind != "place" for kind in kinds[:pile])
        box = (
            driver.page.locator(".card" if card_ids else ".slot")
            .nth(card_ids[-count] if card_ids else slot)
            .bounding_box()
        )
        return box["x"] + box["width"] / 2, box["y"] + (5 if count > 1 else box["height"] / 3)

    return get_card_point(gesture["source"], gesture["count"]), gesture[
        "target"
    ] is not None and get_card_point(gesture["target"])


def play_with_pointer(driver, practice, line):
    for move in line:
        start, end = get_move_points(driver, practice.state, move)
        driver.drag(start, end) if end else driver.tap(start)
    driver.page.wait_for_selector("#verdict")


@pytest.mark.parametrize("device", [DESKTOP, PHONE, PHONE_LANDSCAPE], ids=["desktop", "phone", "sideways"])
@pytest.mark.usefixtures("shared_task_results")
def test_practice_page_shows_wrong_and_correct_verdicts(start_app, open_page, practice, device):
    start_app()
    driver = open_page("record", **device)
    driver.page.click("nav >> text=Practice")
    driver.page.wait_for_selector("#task:has-text('“tips” went wrong')")
    exercise = practice.exercise
    assert driver.list_clipped_elements(PANEL_SELECTOR) == [] and not driver.page.is_visible("#lines, .arrow")
    play_with_pointer(driver, practice, exercise.played_line)
    assert (
        driver.get_text("#verdict.wrong").startswith("As in the game, that costs")
        and driver.list_clipped_elements(PANEL_SELECTOR) == []
    )
    assert driver.get_text("#better").split() == ["Better", f"{exercise.better_probability:.0%}"]
    assert driver.page.is_visible(".arrow") and driver.get_text("#message").startswith("1 of")
    driver.tap("#on", tap_count=len(exercise.better_line))
    assert "stays hidden" in driver.get_text("#message") and driver.page.is_visible(
        ".card.unknown:not(.down)"
    )
    driver.press_keys("ArrowDown")
    assert driver.page.get_attribute("#played", "aria-pressed") == "true"
    driver.tap("#next", tap_count=2)
    assert driver.get_text("#tally") == "0 learnt, 1 to come back" and practice.exercise != exercise
    play_with_pointer(driver, practice, practice.exercise.better_line)
    assert (
        driver.get_text("#verdict.right").startswith("Right")
        and driver.list_clipped_elements(PANEL_SELECTOR) == []
    )


def test_practice_page_refreshes_on_stale_revision(start_app, open_page, practice):
    start_app("spiderette")
    driver = open_page("practice", **DESKTOP)
    driver.page.wait_for_selector("#trying")
    practice.post_action("next")
    driver.tap("#show")
    assert (
        "moved on" in driver.get_text("#message") and driver.get_text("#source") == practice.state["source"]
    )
    assert practice.state["verdict"] is None
