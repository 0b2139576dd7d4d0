"""Click options shared by the commands. Rule and player options are generated from the games."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

import click

from solver.batch.shard import Shard
from solver.core.errors import InputError
from solver.core.limits import DEFAULT_MEMORY, Limits
from solver.core.options import Option
from solver.core.process_setup import parse_job_count
from solver.core.sample_size import parse_precision
from solver.games import DEFAULT_GAME, GAMES, get_game_class
from solver.storage.deals import parse_seed_argument
from solver.storage.run_key import SOLVER

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def compose_decorators(*decorators: Decorator) -> Decorator:
    """Return a decorator equivalent to stacking `decorators` above a function in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _create_parsed_option(
    *names: str, metavar: str, help: str, parse: Callable[[Any], Any] = str
) -> Decorator:
    """Create a non-repeatable option whose value is `parse(text)`, or None if it is absent."""

    def parse_value(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
        if len(texts) > 1:
            raise click.UsageError(f"{names[0]} is given twice")
        try:
            return parse(texts[0]) if texts else None
        except InputError as error:
            raise click.UsageError(str(error)) from None

    return click.option(*names, multiple=True, callback=parse_value, metavar=metavar, help=help)


def _create_option_group(parameter_name: str, options_with_owners: Iterable[tuple[str, Option]]) -> Decorator:
    """Create a click option per option name, and pass the specified values as the dict `parameter_name`.

    An owner is the game or player that an option belongs to, as shown in the help.
    """
    variants: dict[str, dict[str, Option]] = {}
    for owner, option in options_with_owners:
        variants.setdefault(option.name, {})[owner] = option

    def inject_options(command: Command) -> Command:
        @wraps(command)
        def wrapper(**arguments: Any) -> Any:
            values = {name: arguments.pop(name.replace("-", "_")) for name in variants}
            specified = {name: value for name, value in values.items() if value not in (None, False, ())}
            return command(**arguments, **{parameter_name: specified})

        return wrapper

    return compose_decorators(*map(_create_click_option, variants.values()), inject_options)


def _create_click_option(by_owner: dict[str, Option]) -> Decorator:
    """Create one click option for the variants in `by_owner`, with their owners and defaults in its help."""
    option = next(iter(by_owner.values()))
    is_flag, is_repeatable = isinstance(option.default, bool), isinstance(option.default, tuple)
    defaults = {variant.default for variant in by_owner.values()}
    annotations = [", ".join(by_owner)]
    if is_repeatable:
        annotations.append("may be repeated")
    elif len(defaults) > 1:
        annotations = [
            "default: " + ", ".join(f"{variant.default} for {owner}" for owner, variant in by_owner.items())
        ]
    elif not is_flag:
        annotations.append(f"default: {option.default}")
    values = ["N"] * (option.int_range is not None) + [str(choice) for choice in option.choices]
    return click.option(
        f"--{option.name}",
        is_flag=is_flag or None,  # False would make the value optional
        multiple=is_repeatable,
        metavar=option.metavar or "|".join(values),
        help=f"{option.help}  [{'; '.join(annotations)}]",
    )


def _iter_player_options(players: Iterable[str]) -> Iterator[tuple[str, Option]]:
    """Yield `(owner, option)` pairs. The owner is the player, qualified by game if the option varies."""
    for player in players:
        by_game = {game.name: game.players[player] for game in _GAMES if player in game.players}
        for name, options in by_game.items():
            for option in options:
                is_general = all(option in game_options for game_options in by_game.values())
                yield player if is_general else f"{name}'s {player}", option


def _inject_game_type(command: Command) -> Command:
    """Replace the `game` name argument of `command` with `game_type`, the game's class."""

    @wraps(command)
    def wrapper(game: str, **arguments: Any) -> Any:
        return command(game_type=get_game_class(game.strip().lower()), **arguments)

    return wrapper


def _inject_game(command: Command) -> Command:
    """Replace the `game_type` and `rules` arguments of `command` with a `game` instance."""

    @wraps(command)
    def wrapper(game_type: Callable[[dict[str, Any]], Any], rules: dict[str, Any], **arguments: Any) -> Any:
        return command(game=game_type(rules), **arguments)

    return wrapper


def _inject_limits(command: Command) -> Command:
    """Replace the `budget`, `timeout` and `memory` arguments of `command` with `limits`."""

    @wraps(command)
    def wrapper(budget: str | None, timeout: str | None, memory: str | None, **arguments: Any) -> Any:
        return command(limits=Limits.parse(budget, timeout, memory), **arguments)

    return wrapper


def _inject_worker_options(command: Command) -> Command:
    """Replace the `jobs`, `scheduler` and `retry_unknown` arguments of `command` with `worker_options`."""

    @wraps(command)
    def wrapper(jobs: str | None, scheduler: str | None, retry_unknown: bool, **arguments: Any) -> Any:
        worker_options = {
            "jobs": parse_job_count(jobs),
            "scheduler": scheduler,
            "retry_unknown": retry_unknown,
        }
        return command(worker_options=worker_options, **arguments)

    return wrapper


_GAMES = [get_game_class(name)() for name in GAMES]
_NUMBERINGS = dict.fromkeys(name for game in _GAMES for name in game.numberings)

rule_options = compose_decorators(
    click.option(
        "--game", default=DEFAULT_GAME, metavar="|".join(GAMES), help="The game.", show_default=True
    ),
    _create_option_group("rules", ((game.name, option) for game in _GAMES for option in game.rule_options)),
    _inject_game_type,
)
game_options = compose_decorators(rule_options, _inject_game)
player_options = _create_option_group(
    "options", _iter_player_options(dict.fromkeys(player for game in _GAMES for player in game.players))
)
solver_options = _create_option_group("options", _iter_player_options([SOLVER]))
seeds_option = _create_parsed_option(
    "--seeds",
    "--seed",
    parse=parse_seed_argument,
    metavar="SEEDS",
    help="Which deals: 7, 0-9999, 1,5,10-20, @FILE or @RUN.",
)
numbering_option = click.option(
    "--numbering",
    default="standard",
    metavar="|".join(_NUMBERINGS),
    help="How a seed names a deal.",
    show_default=True,
)
deal_options = compose_decorators(
    seeds_option,
    numbering_option,
    _create_parsed_option("--deal", metavar="FILE", help="Deals or positions as text; - is standard input."),
)
budget_option = _create_parsed_option("--budget", metavar="N", help="Maximum positions to expand per deal.")
memory_option = _create_parsed_option(
    "--memory",
    metavar="SIZE",
    help=f"Memory limit per search, such as 500MB or 4GB.  [default: {DEFAULT_MEMORY >> 20}MB]",
)
jobs_option = _create_parsed_option("--jobs", metavar="N", help="Cores to use.  [default: all]")
limit_options = compose_decorators(
    budget_option,
    _create_parsed_option("--timeout", metavar="SECONDS", help="Wall-clock limit; nondeterministic."),
    memory_option,
    _inject_limits,
)
batch_options = compose_decorators(
    jobs_option,
    click.option("--retry-unknown", is_flag=True, help="Retry the run's unknown deals."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler."),
    _inject_worker_options,
)
planning_options = compose_decorators(
    _create_parsed_option(
        "--precision",
        parse=parse_precision,
        metavar="MARGIN",
        help="Use only as many seeds, from the first, as an interval of ±MARGIN needs, such as 0.5%.",
    ),
    _create_parsed_option(
        "--shard",
        parse=Shard.parse,
        metavar="K/N",
        help="Run the Kth of N consecutive blocks of the seeds, as its own run inside --out.",
    ),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
