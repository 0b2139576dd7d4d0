"""The routes that open a study: from a blank table, from text, or from a recorded game."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from flask import abort, redirect, request
from msgspec import Struct, structs
from werkzeug import Response

from solver.core.cards import RANKS
from solver.core.errors import IllegalMoveError, InputError
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.results import count_common_moves
from solver.games import GAMES, get_game_class
from solver.rendering.display_text import WebStyle
from solver.rendering.outcome_messages import capitalize_first
from solver.storage.deals import Deal
from solver.storage.reader import load_game_from_row
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.new_game import GameForm, RuleValues, build_game_form, create_game, list_game_forms
from solver.web.pages.request_context import (
    RedirectResponse,
    build_url,
    get_app_context,
    get_session,
    get_viewed_run,
    read_json_body,
    render_app_page,
)
from solver.web.pages.table_request import StateRequest, read_state_request
from solver.web.studies.creation import create_blank_study, create_study
from solver.web.studies.schema import CorruptStudyError
from solver.web.studies.study import Study
from solver.web.studies.study_store import StudyNotFoundError, create_study_id
from solver.web.studies.text_format import format_error, get_error_line_number, parse_study
from solver.web.studies.view_model import format_subtitle

routes = StructBlueprint("solve_new", __name__)


class ChallengeRequest(Struct):
    kind: str
    amount: int | str
    rank: str = RANKS[0]


class NewStudyRequest(Struct, rename="camel"):
    game: str
    rules: RuleValues = {}
    challenge: ChallengeRequest | None = None
    text: str | None = None  # None for a blank table.
    is_under_way: bool = False


class TextErrorResponse(Struct, rename="camel"):
    error: str
    line_number: int | None  # Counts from 1; None unless exactly one line is invalid.


class ChallengeKindView(Struct, rename="camel"):
    name: str
    description: str
    amount_label: str
    default_amount: int
    max_amount: int
    needs_rank: bool


class ChallengeForm(Struct):
    game: GameForm
    summary: str
    kinds: list[ChallengeKindView]


class StudySummary(Struct):
    url: str
    title: str
    subtitle: str
    date: str  # of the last change, in ISO 8601


class NewStudyPage(Struct, rename="camel"):
    games: list[GameForm]
    selected_game: str
    challenges: list[ChallengeForm]
    studies: list[StudySummary]


@routes.get("/solve/new")
def render_new_study_page() -> str:
    summaries, latest = [], None
    for study_id, modified_time in get_app_context().study_store.list_saved().items():
        try:
            study = get_app_context().study_store.load(study_id)
        except InputError as error:
            is_corrupt = isinstance(error, CorruptStudyError)
            title, subtitle = "A damaged file" if is_corrupt else "A game that cannot be opened", ""
        else:
            if _is_unmodified_blank(study):
                continue
            latest = latest or study
            status = "being entered" if study.is_editing else format_count(len(study.moves), "move")
            title, subtitle = study.game.title, f"{format_subtitle(study)} · {status}"
        study_url = build_url("solve", study=study_id)
        summaries.append(StudySummary(study_url, title, subtitle, modified_time.isoformat()))
    game = latest.game if latest and not latest.challenge else get_session().game
    data = NewStudyPage(list_game_forms(game), game.name, [*_iter_challenge_forms()], summaries)
    return render_app_page("solve_new", "Solve a game", "from an app or a table", data)


@routes.post("/api/solve-new")
def post_new_study() -> RedirectResponse | tuple[TextErrorResponse, int]:
    body = read_json_body(NewStudyRequest)
    game, challenge = create_game(body.game, body.rules), None
    if body.challenge:
        if (challenge_type := game.editor.challenge_type) is None:
            raise InputError(f"{game.title} has no daily challenge")
        challenge = challenge_type.parse(body.challenge.kind, body.challenge.amount, body.challenge.rank)
    if body.text is None:
        return open_study(create_blank_study(game, challenge, body.is_under_way))
    try:
        study = parse_study(body.text, game, challenge)
    except InputError as error:
        message = f"{capitalize_first(format_error(WebStyle(game), error)).removesuffix('.')}."
        return TextErrorResponse(message, get_error_line_number(error)), 400
    return open_study(study)


@routes.post("/api/play/solve")
def open_active_game() -> RedirectResponse:
    """Preview the game of the Play page with every card known. This forfeits a counted game."""
    body = read_state_request(StateRequest)
    with (session := get_session()).lock:
        session.check_revision(body.revision)
        session.forfeit_for_solver(body.confirmed)
        seed, moves = session.state.seed, session.state.moves
        if not session.is_stored:  # No game is stored under rules that cannot be won.
            return open_study(create_study(Deal(0, session.game, session.record.start, moves)))
        ply = count_common_moves(moves, _load_recorded_game(seed).moves)
    return RedirectResponse(_open_preview(seed, ply, moves[ply:]))


@routes.get("/solve/game/<int:seed>")
def open_recorded_game(seed: int) -> Response:
    """Preview a recorded game after `move` of its moves, followed by the moves in `line`."""
    return redirect(_open_preview(seed, *_read_preview_query()))


def load_study() -> Study:
    """Load the study that the query names. Rebuild a preview that a restart or an eviction has dropped."""
    store, study_id = get_app_context().study_store, request.args.get("study", "")
    with store.lock:
        try:
            return store.load(study_id)
        except StudyNotFoundError:
            if (seed := request.args.get("seed", type=int)) is None:
                raise
        store.add_preview(study_id, study := _build_preview(seed, *_read_preview_query()))
        return study


def open_study(study: Study) -> RedirectResponse:
    """Store `study`, and return a redirect to its page."""
    return RedirectResponse(build_url("solve", study=get_app_context().study_store.add(study)))


def build_rules_form(game: Game[Any], excluded_options: Container[str]) -> GameForm:
    form = build_game_form(game)
    return structs.replace(form, rules=[rule for rule in form.rules if rule.name not in excluded_options])


def _read_preview_query() -> tuple[int | None, list[str]]:
    """Return the ply and the additional moves in the query parameters `move` and `line`."""
    return request.args.get("move", type=int), request.args.get("line", "").split()


def _open_preview(seed: int, ply: int | None, line: Sequence[str]) -> str:
    """Create a preview and return its URL, which has every parameter needed to rebuild it."""
    study, study_id = _build_preview(seed, ply, line), create_study_id()
    get_app_context().study_store.add_preview(study_id, study)
    return build_url(
        "solve", study=study_id, seed=seed, move=study.record.ply - len(line), line=" ".join(line)
    )


def _build_preview(seed: int, ply: int | None, line: Sequence[str]) -> Study:
    """Build a study of the recorded game `seed` at `ply`, or at its end if that is None, and play `line`."""
    study = create_study(_load_recorded_game(seed))
    study = study if ply is None else study.seek(ply)
    try:
        return study.play(*line) if line else study
    except IllegalMoveError as error:
        raise InputError(study.style.format_message(error)) from None


def _load_recorded_game(seed: int) -> Deal:
    if seed not in (games := get_viewed_run().games):
        abort(404, "Your record has no finished game of this deal, so it cannot be opened.")
    game, start, moves, _ = load_game_from_row(games[seed].row)
    return Deal(0, game, start, moves)


def _iter_challenge_forms() -> Iterator[ChallengeForm]:
    for game in (get_game_class(name)() for name in GAMES):
        if challenge_type := game.editor.challenge_type:
            yield ChallengeForm(
                build_rules_form(game.with_rules(challenge_type.default_rules), challenge_type.no_goal_rules),
                challenge_type.summary,
                [ChallengeKindView(**kind._asdict()) for kind in challenge_type.kinds],
            )


def _is_unmodified_blank(study: Study) -> bool:
    """Return whether `study` is a blank table that holds no input and no progress of a challenge."""
    is_later_board = study.challenge is not None and study.challenge.board_number > 1
    return study.is_editing and not study.revision and not is_later_board
