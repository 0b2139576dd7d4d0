"""Declarative options, so that the CLI, the API and the storage layer need no game-specific code."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real
from typing import Any

from solver.core.errors import InputError
from solver.core.messages import TERMINAL_STYLE, Message, MessageTemplate

OptionValue = bool | int | str | tuple[str, ...]
OptionValues = Mapping[str, Any]

UNLIMITED = "unlimited"
_UNKNOWN_OPTION = MessageTemplate(
    "--{name} is not an option of {owner}{suggestion}", web="--{name} is not an option of {owner}"
)


@dataclass(frozen=True)
class Option:
    """One option's declaration. A bool `default` makes it a flag, and a tuple makes it repeatable."""

    name: str  # as on the command line, without the dashes
    help: str
    default: OptionValue
    choices: tuple[int | str, ...] = ()
    int_range: range | None = None  # integers allowed in addition to `choices`
    required_flag: str | None = None  # the name of a flag that must be set to use this option
    metavar: str = ""  # for --help, if `choices` and `int_range` are not descriptive enough

    def parse_value(self, raw_value: Any) -> OptionValue:
        """Validate and convert `raw_value`: a CLI string, a Python argument or a cell of `solver.report`."""
        raw_value = raw_value.item() if getattr(raw_value, "shape", None) == () else raw_value
        if isinstance(self.default, bool):
            if not isinstance(raw_value, bool):
                raise InputError(
                    Message(
                        "{name:option} must be True or False, not {value}",
                        name=self.name,
                        value=repr(raw_value),
                    )
                )
            return raw_value
        if isinstance(self.default, tuple):
            items = raw_value if isinstance(raw_value, list | tuple | set | frozenset) else [raw_value]
            tokens = [token for item in items for token in str(item).split(",")]
            return (
                ()
                if tokens == ["none"]
                else tuple(sorted({str(self._parse_scalar(token)) for token in tokens}))
            )
        return self._parse_scalar(raw_value)

    def _parse_scalar(self, raw_value: object) -> int | str:
        """Return the choice or the in-range integer that `raw_value` denotes, or raise a value error."""
        text = str(raw_value).strip().lower().removesuffix(".0")
        for choice in self.choices:
            if str(choice) == (UNLIMITED if text == "inf" else text):
                return choice
        with suppress(ValueError):
            if self.int_range is not None and int(text) in self.int_range:
                return int(text)
        raise self.create_value_error(raw_value)

    def create_value_error(self, value: object) -> InputError:
        """Return the error for a `value` that this option does not allow."""
        template = "{name:option} must be {allowed}, not {value}"
        return InputError(
            Message(template, name=self.name, allowed=self.describe_allowed_values(), value=repr(value))
        )

    def describe_allowed_values(self) -> str:
        """Describe `int_range` and `choices` for an error message: `1, 2 or 4`."""
        alternatives = [str(choice) for choice in self.choices]
        if self.int_range is not None:
            alternatives.insert(0, f"a whole number from {self.int_range[0]:,} to {self.int_range[-1]:,}")
        return " or ".join(filter(None, [", ".join(alternatives[:-1]), alternatives[-1]]))


def resolve_options(options: Iterable[Option], overrides: OptionValues, owner: str) -> dict[str, OptionValue]:
    """Return each option's validated value from `overrides`, or its default.

    `owner` is the name of the game or player, for error messages.
    """
    options_by_name = {option.name: option for option in options}
    for name in overrides:
        if name not in options_by_name:
            suggestions = (
                f"; try --{similar_name}. {options_by_name[similar_name].help}"
                for similar_name in get_close_matches(name, options_by_name, 1, 0.8)
            )
            raise InputError(
                Message(_UNKNOWN_OPTION, name=name, owner=owner, suggestion=next(suggestions, ""))
            )
    values = {
        name: option.parse_value(overrides[name]) if name in overrides else option.default
        for name, option in options_by_name.items()
    }
    for name in overrides:
        if (flag := options_by_name[name].required_flag) and not values[flag]:
            raise InputError(f"--{name} is not an option of {owner} without --{flag}")
    return values


def serialize_options(options: Iterable[Option], values: OptionValues) -> str:
    """Serialize the non-default `values` as in a result row: `overlap passes=3`, or `standard` if none."""
    tokens = []
    for option in options:
        value = values[option.name]
        if value == option.default:
            continue
        if isinstance(value, tuple):
            value = ",".join(value)
        tokens.append(option.name if value is True else f"{option.name}={value}")
    return " ".join(sorted(tokens)) or "standard"


def parse_options(text: str) -> dict[str, str | bool]:
    """Parse the output of `serialize_options` into overrides for `resolve_options`."""
    pairs = (token.partition("=") for token in text.split() if token != "standard")
    return {name: value if equals else True for name, equals, value in pairs}


def format_flags(values: OptionValues) -> str:
    """Format `values` as CLI flags: `--overlap --passes 3`."""
    return TERMINAL_STYLE.format_options(values)


def normalize_keywords(keywords: OptionValues) -> dict[str, Any]:
    """Convert Python keywords to hyphenated option names, and drop values that are None, NaN or NA."""
    return {name.replace("_", "-"): value for name, value in keywords.items() if not _is_missing(value)}


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN or `pandas.NA`."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, Real) and value != value)


SEARCH_OPTION = Option("search", "How the solver searches.", "auto", choices=("auto", "beam", "dfs"))
PLAYER_SEED_OPTION = Option(
    "player-seed", "Seeds the player's own random numbers.", 0, int_range=range(2**63)
)
UNDOS_OPTION = Option(
    "undos", "How often the player may go back past a reveal.", 0, (UNLIMITED,), range(1001)
)


def create_effort_option(default: int, maximum: int) -> Option:
    """Declare `--effort` with the range 1 to `maximum`."""
    return Option(
        "effort",
        "Trades time for a stronger player, or for a shorter win.",
        default,
        int_range=range(1, maximum + 1),
    )
