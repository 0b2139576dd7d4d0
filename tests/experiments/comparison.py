"""Run an experiment from a test, and compare a stored table with a quick trial of the current code."""

import re

import numpy as np
from click.testing import CliRunner
from scipy.stats import fisher_exact

from experiments.support.scripts import import_script
from solver.analysis.rates import rate_of

# (column, formula). Each applies to every table that has all its columns.
EQUATIONS = [
    ("deals", "won + unwinnable + unknown + lost"),
    ("deals", "both + only_first + only_second + neither"),
    ("lost", "winnable + unknown + unwinnable"),
    ("won", "games * (first_chance - mistakes + luck)"),
    ("difference", "(only_first - only_second) / deals"),
    ("time_ratio", "ms / other_ms"),
    ("times_as_fast", "other_ms / search_ms"),
    ("times_as_fast", "other_ms / raced_ms"),
]
# The columns that identify a row.
KEY_COLUMNS = (
    "game suits rules player options name check job kind trial score grade sign rows_dealt hints program "
    "interface size"
).split()
# A count's sample size is the first of these that its table has.
SAMPLE_SIZE_COLUMNS = ["deals", "positions", "games", "count", "questions", "lost"]
COUNT_COLUMNS = (
    "won wins allowing expected_wins winnable unwinnable unknown other_won called_lost "
    "both only_first only_second neither came_back played_out overrated"
).split()
MIN_P_VALUE = 1e-3  # The trials are seeded, so a count that passes once always passes.

# The largest accepted median factor between a column's stored and trial values. Absolute times and memory
# depend on the machine, and tails and small differences on the sample size, so neither is compared.
MAX_RATIOS = {
    "mean_length": 1.15,
    "first_chance": 1.25,
    "held": 1.1,
    "plain_held": 1.1,
    "width": 1.5,
    "auc": 1.5,
    # Ratios of CPU times that are measured in one run. They vary with the processor and its load.
    "time_ratio": 2.5,
    "dealing_adds": 5,
    "referee_share": 5,
}


def run_experiment(name, *options, expected_status=0):
    """Run the script `name` in this process, assert its exit status, and return its output."""
    result = CliRunner().invoke(import_script(name).main, list(map(str, options)), catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result.output


def find_table_errors(stored, trial):
    """Return a message for each arithmetic error in `stored` and each mismatch with `trial`."""
    return [*_iter_arithmetic_errors(stored), *_iter_trial_mismatches(stored, trial)]


def _iter_arithmetic_errors(table):
    for column, formula in EQUATIONS:
        if {column, *re.findall(r"\w+", formula)} <= set(table):
            if not np.allclose(table[column], table.eval(formula), equal_nan=True):
                yield f"{column} is not {formula}"
    if {"ratio", "ms"} <= set(table) and not np.allclose(table["ratio"], table["ms"] / table["ms"].iloc[0]):
        yield "ratio is not ms divided by the first row's ms"
    if {"low", "difference", "high"} <= set(table) and not table.eval("low <= difference <= high").all():
        yield "difference is outside [low, high]"
    for column in {*COUNT_COLUMNS, "faults", "raced", "in_a_second"} & set(table):
        if (table[column] > table[_get_sample_size_column(table)]).any():
            yield f"{column} exceeds {_get_sample_size_column(table)}"
    if "rate" in table and "deals" in table:
        for row in table.rename(columns={"allowing": "won"}).to_dict("records"):
            counts = row["won"], row["deals"], row.get("unknown", 0)
            if counts[0] + counts[2] > counts[1]:
                yield f"won + unknown exceeds deals in (won, deals, unknown) = {counts}"
            elif not np.allclose([row["rate"], row["low"], row["high"]], rate_of(*counts)):
                yield f"rate, low or high does not match (won, deals, unknown) = {counts}"


def _iter_trial_mismatches(stored, trial):
    if missing := set(trial) - set(stored):
        yield f"the stored table lacks the columns {missing}"
        return
    keys = [name for name in KEY_COLUMNS if name in trial]
    if not keys and len(stored) > 1:  # The rows cannot be paired.
        return
    pairs = trial.merge(stored, "inner" if keys else "cross", keys or None, suffixes=("", "_stored"))
    if keys and len(pairs[keys].drop_duplicates()) < len(trial[keys].drop_duplicates()):
        yield "the stored table lacks rows of the trial"
    for row in pairs.to_dict("records"):
        for error in _iter_row_mismatches(row):
            yield f"{error} for { {key: row[key] for key in keys} }"
    for column in MAX_RATIOS.keys() & set(trial):
        ratio = (pairs[f"{column}_stored"] / pairs[column]).dropna()
        if len(ratio) and not 1 / MAX_RATIOS[column] <= ratio.median() <= MAX_RATIOS[column]:
            yield f"{column} is {ratio.median():.3g} times the trial's"


def _iter_row_mismatches(row):
    """Compare the trial's values in `row` with the stored ones, whose names end in `_stored`."""
    if "low" in row:
        margin = (row["high"] - row["low"]) / 4  # Among many 95% intervals, some miss narrowly.
        if row["low"] - margin > row["high_stored"] or row["low_stored"] > row["high"] + margin:
            yield "the intervals are disjoint"
    for column in (name for name in COUNT_COLUMNS if f"{name}_stored" in row):
        size = _get_sample_size_column(row)
        samples = [(round(row[column + suffix]), int(row[size + suffix])) for suffix in ("_stored", "")]
        if any(count > total for count, total in samples):
            yield f"{column} exceeds {size}"
        elif fisher_exact([[count, total - count] for count, total in samples]).pvalue < MIN_P_VALUE:
            yield f"{column} of {size} is {samples[0]}, but {samples[1]} in the trial"


def _get_sample_size_column(columns):
    return next(name for name in SAMPLE_SIZE_COLUMNS if name in columns)
