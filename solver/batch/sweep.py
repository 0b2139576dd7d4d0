"""Sweeps: expansion of lists of rules, players and options into the settings of each combination."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from solver.batch.settings import RunSettings, create_settings
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.log import log_warning
from solver.core.options import Option, OptionValues
from solver.core.parsing.files import prefix_errors
from solver.core.parsing.number_lists import reject_ambiguous_list
from solver.storage.run_key import SOLVER, RunKey

MAX_COMBINATIONS = 1000


class Sweep(NamedTuple):
    settings: list[RunSettings]
    has_lists: bool  # if so, `out` is a directory of runs, even with only one valid combination


class _InvalidCombination(NamedTuple):
    player: str
    values: set[tuple[str, str]]
    error: InputError


def create_sweep(
    game_type: type[Game[Any]],
    rules: OptionValues,
    numbering: str,
    player: Any,
    options: OptionValues,
    limits: Limits,
    store: str,
) -> Sweep:
    """Return the settings of every valid combination for the game class `game_type`.

    Invalid combinations are skipped with a warning, but a value that is in no valid one raises its error.
    """
    options_by_name = {
        item.name: item for group in (game_type.rule_options, *game_type().players.values()) for item in group
    }
    raw_values = {**rules, **options}
    swept_values = {
        name: parsed_values
        for name in raw_values
        if (parsed_values := _parse_sweep_values(name, raw_values[name], options_by_name.get(name)))
    }
    players = _parse_player_list(player)
    if not swept_values and not players:
        return Sweep([create_settings(game_type(rules), numbering, player, options, limits, store)], False)

    players, values = (
        players or [player],
        {name: swept_values.get(name, [raw_values[name]]) for name in raw_values},
    )
    if len(players) * math.prod(map(len, values.values())) > MAX_COMBINATIONS:
        raise InputError(f"a sweep has at most {MAX_COMBINATIONS:,} combinations; split it")
    games = _create_games(game_type, {name: values[name] for name in rules})
    timeout_limits = Limits(timeout=limits.timeout)
    player_settings = [
        create_settings(games[0], numbering, item, {}, timeout_limits, store) for item in players
    ]
    players, names = (
        [item.plugin or item.player for item in player_settings],
        [item.player for item in player_settings],
    )
    valid_settings: list[RunSettings] = []
    used_values: set[tuple[str, str]] = set()  # (option, value) pairs that are in a valid combination
    invalid_combinations: list[_InvalidCombination] = []
    for game, (item, name) in product(games, zip(players, names, strict=True)):
        # The solver's budget and memory limit must not invalidate the other players of the sweep.
        player_limits = limits if name == SOLVER or SOLVER not in names else timeout_limits
        for combination in _iter_combinations({option: values[option] for option in options}):
            keys = {(option, repr(value)) for option, value in combination.items()}
            try:
                valid_settings.append(
                    create_settings(game, numbering, item, combination, player_limits, store)
                )
                used_values |= keys
            except InputError as error:
                invalid_combinations.append(_InvalidCombination(name, keys, error))
    running_players = {settings.player for settings in valid_settings}
    for invalid in sorted(invalid_combinations, key=lambda invalid: invalid.player not in running_players):
        if not valid_settings or invalid.values - used_values:
            raise invalid.error
    _warn_about_skipped(invalid_combinations, running_players)
    return Sweep(_remove_duplicates(valid_settings), True)


def _create_games(game_type: type[Game[Any]], values: dict[str, list[Any]]) -> list[Game[Any]]:
    """Return a game for each valid combination of the rule `values`. Every value must be in one."""
    games: list[Game[Any]] = []
    used_values: set[tuple[str, str]] = set()
    invalid_combinations: list[_InvalidCombination] = []
    for combination in _iter_combinations(values):
        keys = {(option, repr(value)) for option, value in combination.items()}
        try:
            games.append(game_type(combination))
            used_values |= keys
        except InputError as error:
            invalid_combinations.append(_InvalidCombination("rules", keys, error))
    for invalid in invalid_combinations:
        if invalid.values - used_values:
            raise invalid.error
    _warn_about_skipped(invalid_combinations, {"rules"})
    return games


def _remove_duplicates(combinations: list[RunSettings]) -> list[RunSettings]:
    """Keep one combination per run. Raise `InputError` if two different players would share a run."""
    distinct: dict[tuple[RunKey, str], RunSettings] = {}
    for settings in combinations:
        first = distinct.setdefault((settings.run_key, settings.version), settings)
        if first.plugin and settings.plugin and first.plugin.pickled != settings.plugin.pickled:
            raise InputError(
                f"player lists two different players with the name {settings.player} and the same source. "
                "Pass their parameters with functools.partial, or give each its own Player.version"
            )
    return list(distinct.values())


def _warn_about_skipped(invalid_combinations: list[_InvalidCombination], running_players: set[str]) -> None:
    for player, count in Counter(invalid.player for invalid in invalid_combinations).items():
        cause = next(
            str(invalid.error) for invalid in invalid_combinations if invalid.player == player
        ).rstrip(".")
        advice = " Another command can add it to the same directory." * (player not in running_players)
        log_warning(f"Left out {format_count(count, 'combination')} of {player}: {cause}.{advice}")


def _iter_combinations(values: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(values, combination, strict=True)) for combination in product(*values.values()))


def _parse_sweep_values(name: str, raw_value: Any, option: Option | None) -> list[Any]:
    """Return the values of the option `name` to sweep, or an empty list if `raw_value` is one value."""
    if option is not None and isinstance(option.default, tuple):  # a repeatable option takes nested lists
        is_nested = isinstance(raw_value, list | tuple) and all(map(_is_list, raw_value))
        return list(raw_value) if is_nested else []
    if not isinstance(raw_value, str):
        return _expand_iterable(name, raw_value)
    if "," not in raw_value:
        return []
    if option is not None:
        with prefix_errors(f"--{name}"):
            reject_ambiguous_list(
                raw_value, lambda text: list(map(option.parse_value, _split_on_commas(text)))
            )
    return _split_on_commas(raw_value)


def _split_on_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _parse_player_list(raw_value: Any) -> list[Any]:
    """Return the players to sweep, or an empty list for one. An existing file's path may contain commas."""
    if not isinstance(raw_value, str):
        return _expand_iterable("player", raw_value)
    pieces, players = raw_value.split(",", MAX_COMBINATIONS), []
    while pieces:
        joined = (",".join(pieces[:count]) for count in range(1, len(pieces) + 1))
        players.append(next(filter(_is_player_file, joined), pieces[0]))
        del pieces[: players[-1].count(",") + 1]
    return [name.strip() for name in players if name.strip()] if len(players) > 1 else []


def _is_player_file(player: str) -> bool:
    """Return whether `player` is `FILE:NAME` with an existing file."""
    return os.path.isfile(os.path.expanduser(player.strip().rpartition(":")[0]))


def _expand_iterable(name: str, raw_value: Any) -> list[Any]:
    """Return the items of `raw_value` as Python values, or an empty list if it is not a collection."""
    if not _is_list(raw_value):
        return []
    items = list(islice(raw_value, MAX_COMBINATIONS + 1))
    if not items:
        raise InputError(f"--{name} is an empty list")
    items = [item.item() if hasattr(item, "dtype") and not _is_list(item) else item for item in items]
    return sorted(items, key=str) if isinstance(raw_value, set | frozenset) else items


def _is_list(raw_value: Any) -> bool:
    """Return whether `raw_value` is an iterable of values, and not a string or a scalar array."""
    return (
        isinstance(raw_value, Iterable)
        and not isinstance(raw_value, str | bytes)
        and getattr(raw_value, "ndim", 1) > 0
    )
