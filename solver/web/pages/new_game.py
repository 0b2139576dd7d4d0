"""The form that chooses a game, its rules and a player's name."""

from typing import Any

from msgspec import Struct

from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.options import UNDOS_OPTION, UNLIMITED, Option, OptionValue
from solver.core.rule_labels import RuleLabels
from solver.games import GAMES, get_game_class
from solver.rendering.display_text import WebStyle
from solver.storage.game_store import create_person_run_key
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.request_context import (
    RedirectResponse,
    build_url,
    get_app_context,
    get_session,
)
from solver.web.pages.table_request import StateRequest, read_state_request

routes = StructBlueprint("new_game", __name__)

type RuleValues = dict[str, bool | int | str]  # by option name

_UNDO_LABELS = RuleLabels(
    "Undos past a new card", lambda undos: str(undos or "none"), (0, 1, 3, 10, UNLIMITED)
)


class FieldChoice(Struct):
    value: OptionValue
    label: str


class FormField(Struct, kw_only=True, rename="camel"):
    """The input for one option: a list of `choices`, else an optional number in `range`, else text."""

    name: str
    label: str
    value: OptionValue
    choices: list[FieldChoice]
    range: tuple[int, int] | None  # inclusive
    is_collapsed: bool


class GameForm(Struct):
    name: str
    title: str
    rules: list[FormField]


class NewGameForm(Struct, rename="camel"):
    games: list[GameForm]
    game: str
    player_name: str
    undos: FormField


class NewGameRequest(StateRequest, kw_only=True):
    game: str
    rules: RuleValues = {}
    player_name: str
    undos: int | str = 0


@routes.get("/api/new-game")
def get_form() -> NewGameForm:
    """Return the form, filled in with the settings of the current run."""
    session = get_session()
    undos_field = _build_field(UNDOS_OPTION, _UNDO_LABELS, session.undo_limit)
    return NewGameForm(list_game_forms(session.game), session.game.name, session.player_name, undos_field)


@routes.post("/api/new-game")
def start_game() -> RedirectResponse:
    """Open the requested run. Its unfinished game is resumed, so switching between runs loses no game."""
    body, session = read_state_request(NewGameRequest), get_session()
    game = create_game(body.game, body.rules)
    if reason := game.explain_unwinnable_rules():
        raise InputError(f"no deal can be won under these rules, since {reason}")
    keeps_numbering = (game.name, game.numberings) == (session.game.name, session.game.numberings)
    numbering = session.game_store.run_key.numbering if keeps_numbering else "standard"
    target_session = get_app_context().sessions.open_session(
        create_person_run_key(game, numbering, body.player_name, UNDOS_OPTION.parse_value(body.undos))
    )
    with target_session.lock:
        if target_session is session:
            session.check_revision(body.revision)
            session.start_next_deal(body.confirmed)
        else:
            target_session.deal_if_finished()
    return RedirectResponse(build_url("", target_session.run_id))


def list_game_forms(selected_game: Game[Any]) -> list[GameForm]:
    """Return a form for every game, with the rules of `selected_game` and the defaults of the others."""
    return [
        build_game_form(selected_game if name == selected_game.name else get_game_class(name)())
        for name in GAMES
    ]


def build_game_form(game: Game[Any]) -> GameForm:
    """Return the rules form of `game`. Uncommon rules are collapsed while they have their default value."""
    common_rules = ("suits", *game.disputed_rules)
    fields = [
        _build_field(
            option,
            game.rule_labels[option.name],
            game.rules[option.name],
            is_collapsed=option.name not in common_rules and game.rules[option.name] == option.default,
        )
        for option in game.rule_options
        if option.name in game.rule_labels
    ]
    return GameForm(game.name, game.title, fields)


def create_game(name: str, rules: RuleValues) -> Game[Any]:
    """Return the game `name` with `rules`. Raise `InputError`, worded for a page, if a rule is invalid."""
    game_type = get_game_class(name)
    try:
        return game_type(rules)
    except InputError as error:
        raise InputError(WebStyle(game_type()).format_message(error)) from None


def _build_field(
    option: Option, labels: RuleLabels, value: OptionValue, is_collapsed: bool = False
) -> FormField:
    choices = dict.fromkeys([*labels.choices, value]) if labels.choices else {}
    return FormField(
        name=option.name,
        label=labels.label,
        value=value,
        choices=[FieldChoice(choice, labels.describe_value(choice)) for choice in choices],
        range=(option.int_range[0], option.int_range[-1]) if option.int_range else None,
        is_collapsed=is_collapsed,
    )
