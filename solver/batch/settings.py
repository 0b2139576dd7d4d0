"""The settings that, together with a deal, determine a row."""

from dataclasses import dataclass
from typing import Any

from solver.batch.plugins.plugin import Factory, Plugin
from solver.core.errors import InputError
from solver.core.expert import Expert
from solver.core.game import Game
from solver.core.limits import DEFAULT_MEMORY, Limits
from solver.core.options import PLAYER_SEED_OPTION, Option, OptionValues, resolve_options, serialize_options
from solver.core.version import VERSION
from solver.storage.run_key import SOLVER, WINNABLE_ONLY, RunKey

STORE = Option("store", "What a row keeps.", "games", choices=("games", "outcomes"))


@dataclass(frozen=True)
class RunSettings:
    game: Game[Any]
    numbering: str
    player: str
    plugin: Plugin | None
    options: OptionValues
    limits: Limits
    stores_games: bool
    is_winnable_only: bool = False  # whether only winnable deals were selected

    @property
    def run_key(self) -> RunKey:
        game, options = (
            self.game,
            serialize_options(_get_player_options(self.game, self.player, self.plugin), self.options),
        )
        if self.is_winnable_only:
            options = f"{options} {WINNABLE_ONLY}".removeprefix("standard ")
        return RunKey(game.name, game.suits, game.serialized_rules, self.numbering, self.player, options)

    @property
    def budget(self) -> int | None:
        """Return the solver's node budget, or None for any other player."""
        return self.limits.budget if self.player == SOLVER else None

    @property
    def version(self) -> str:
        """Return the `version` column for rows that this installation computes."""
        if self.player == SOLVER:
            player_version = self.game.solver.get_weights_hash()
        elif self.plugin is None:
            player_version = self.expert.get_player_version(self.player)
        elif self.plugin.is_judge:
            player_version = f"{self.plugin.version}.{self.expert.get_player_version(self.player)}"
        else:
            player_version = self.plugin.version
        if self.plugin and self.game.expert and self.plugin.uses_expert_lines:
            player_version = f"{player_version}.{self.game.expert.get_player_version('expert')}"
        return f"{VERSION}+{player_version}" if player_version else VERSION

    @property
    def _needs_expert(self) -> bool:
        return self.plugin.is_judge if self.plugin else self.player != SOLVER

    @property
    def expert(self) -> Expert[Any]:
        return self.game.require_expert(f"the player {self.player}")

    def warm_up(self) -> None:
        """Load the custom player, if any, and compile the kernels that these settings need."""
        if self.plugin:
            self.plugin.load()
        if self.player == SOLVER:
            self.game.solver.compile_kernels(self.options)
        elif self._needs_expert:
            self.expert.compile_kernels(self.player, self.options)


def create_settings(
    game: Game[Any],
    numbering: str = "standard",
    player: str | Factory | Plugin = SOLVER,
    options: OptionValues | None = None,
    limits: Limits | None = None,
    store: str = "games",
) -> RunSettings:
    """Return settings with the defaults applied. Raise `InputError` for an invalid combination."""
    plugin, limits = _resolve_plugin(game, player), limits or Limits()
    name = plugin.name if plugin else str(player).strip().lower()
    for option, is_set in (("--budget", limits.budget), ("--memory", limits.memory != DEFAULT_MEMORY)):
        if name != SOLVER and is_set:
            raise InputError(f"{option} limits the solver's search; it is not an option of the player {name}")
    return RunSettings(
        game=game,
        numbering=numbering,
        player=name,
        plugin=plugin,
        options=resolve_options(
            _get_player_options(game, name, plugin), options or {}, f"{game.name}'s player {name}"
        ),
        limits=limits.with_default_budget(game.solver.default_budget),
        stores_games=STORE.parse_value(store) == "games",
    )


def _resolve_plugin(game: Game[Any], player: str | Factory | Plugin) -> Plugin | None:
    """Return the plugin for a custom `player`, or None for a built-in one."""
    if isinstance(player, Plugin):
        return player
    if not isinstance(player, str):
        return Plugin.from_factory(player)
    if player.strip().lower() in game.players:
        return None
    if not all(player.rpartition(":")):
        raise InputError(
            f"--player for {game.name} is {', '.join(game.players)}, "
            f"or your own as file.py:name or module:name; not {player!r}"
        )
    return Plugin.from_name(player)


def _get_player_options(game: Game[Any], player: str, plugin: Plugin | None) -> tuple[Option, ...]:
    """Return the options that the built-in `player`, or `plugin` if it is set, accepts."""
    if plugin is None:
        return game.players[player]
    return (
        (PLAYER_SEED_OPTION, *game.require_expert("a Judge").judge_options)
        if plugin.is_judge
        else (PLAYER_SEED_OPTION,)
    )
