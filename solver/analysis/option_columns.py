"""One DataFrame column per rule and option, and labels for the remaining parts of a run key."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from solver.core.options import UNLIMITED
from solver.storage.options import get_option_values, is_judge_by_options
from solver.storage.run_key import RunKey

_DTYPES = {bool: "boolean", int: "Int64", float: "float64"}


def build_option_columns(run_keys: Sequence[RunKey]) -> pd.DataFrame:
    """Return one column per rule and option, named like the keywords of `solver.solve`.

    A value is null where the game or player has no such option.
    """
    judges = {run_key.player for run_key in run_keys if is_judge_by_options(run_key)}
    records = [get_option_values(run_key, run_key.player in judges) for run_key in run_keys]
    columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        value_type, *other_types = {type(value) for value in values if value is not None}
        columns[name.replace("-", "_")] = pd.Series(
            values, dtype=None if other_types else _DTYPES.get(value_type)
        )
    return pd.DataFrame(columns, index=range(len(records)))


def build_varying_columns(run_keys: Sequence[RunKey]) -> pd.DataFrame:
    """Return the columns of suits, rules and options that have more than one value."""
    table = build_option_columns(run_keys)
    table.insert(0, "suits", pd.Series([run_key.suits for run_key in run_keys], dtype="Int64"))
    return table.loc[:, table.nunique() > 1]


def to_option_value(value: Any) -> Any:
    """Convert a value of an option column to the form that the command line accepts."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return UNLIMITED if math.isinf(value) else int(value)
    return value


def describe_game(run_key: RunKey, excluded: Collection[str]) -> str:
    """Return a label for the game and its rules, without the columns in `excluded`."""
    suits = None if "suits" in excluded else run_key.suits
    rules = " ".join(_list_remaining_options(run_key.rules, excluded)) or "standard"
    rule_values = get_option_values(run_key._replace(player="", options="standard"))
    rule_columns = {name.replace("-", "_") for name in rule_values} - {"player_seed"}
    return run_key._replace(suits=suits, rules=rules).describe_game(
        include_standard_rules=rule_columns.isdisjoint(excluded)
    )


def describe_player(run_key: RunKey, excluded: Collection[str]) -> str:
    """Return a label for the player and its options, without the columns in `excluded`."""
    return " ".join([run_key.player, *_list_remaining_options(run_key.options, excluded)])


def _list_remaining_options(serialized: str, excluded: Collection[str]) -> list[str]:
    """Return the `name=value` tokens of `serialized` whose columns are not in `excluded`."""
    tokens = [] if serialized == "standard" else serialized.split()
    return [token for token in tokens if token.partition("=")[0].replace("-", "_") not in excluded]
