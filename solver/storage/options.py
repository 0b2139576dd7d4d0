"""The individual rule and option values of a run, including the defaults that its rows omit."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from solver.core.errors import InputError
from solver.core.options import PLAYER_SEED_OPTION, UNDOS_OPTION, UNLIMITED, Option, parse_options
from solver.games import GAMES, get_game_class
from solver.storage.run_key import AGENT_PREFIX, PEEK, WINNABLE_ONLY, RunKey


def get_option_values(run_key: RunKey, is_judge: bool = False) -> dict[str, Any]:
    """Return the rules and options that affect the run, by name, except `suits`.

    Each option has one type: `unlimited` is a float infinity, and a repeatable option is a string.
    `is_judge` adds the options of a `Judge` even if the run key has none of them.
    """
    rules, options = parse_options(run_key.rules), parse_options(run_key.options)
    if run_key.game not in GAMES:
        return rules | options
    game = get_game_class(run_key.game)()
    is_judge = is_judge or is_judge_by_options(run_key)
    judge_options = game.expert.judge_options if game.expert and is_judge else ()
    custom_options = (UNDOS_OPTION,) if run_key.is_person else (PLAYER_SEED_OPTION, *judge_options)
    custom_options = (PEEK,) if run_key.player.startswith(AGENT_PREFIX) else custom_options
    return {
        **_resolve_values((option for option in game.rule_options if option.name != "suits"), rules),
        **_resolve_values(game.players.get(run_key.player, custom_options), options),
    }


def is_judge_by_options(run_key: RunKey) -> bool:
    """Return whether the run has options that only a `Judge` takes. Rows do not record the player's class."""
    return bool(parse_options(run_key.options).keys() - {PLAYER_SEED_OPTION.name, WINNABLE_ONLY})


def compute_sort_key(run_key: RunKey) -> tuple[Any, ...]:
    """Return a key that sorts runs by game, rules, player and options, comparing numbers numerically."""
    values = [
        (name, isinstance(value, str), _pad_numbers(value) if isinstance(value, str) else value)
        for name, value in get_option_values(run_key).items()
    ]
    rule_count = len(get_game_class(run_key.game).rule_options) if run_key.game in GAMES else 0
    rule_count -= run_key.suits is not None
    return run_key.game, run_key.suits or 0, values[:rule_count], run_key.player, values[rule_count:]


def _pad_numbers(text: str) -> str:
    """Zero-pad the numbers in `text`, so that `9x5` sorts before `10x5`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), text)


def _resolve_values(options: Iterable[Option], stored_values: dict[str, str | bool]) -> dict[str, Any]:
    """Return the stored or default value of each of `options` that is applicable and enabled."""
    values: dict[str, Any] = {}
    for option in options:
        if option.required_flag is None or option.required_flag in stored_values:
            with suppress(InputError):  # a later release may have stored a value that this one rejects
                value = (
                    option.parse_value(stored_values[option.name])
                    if option.name in stored_values
                    else option.default
                )
                if isinstance(value, tuple):
                    values[option.name] = ",".join(value) or "none"
                elif value == option.default == "none":  # disabled; its other values may be numbers
                    continue
                elif UNLIMITED in option.choices:
                    values[option.name] = math.inf if value == UNLIMITED else float(value)
                else:
                    values[option.name] = value
    return values
