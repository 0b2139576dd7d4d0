"""Plots of a sweep's win rates against a numeric option."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from solver.analysis.option_columns import (
    build_varying_columns,
    describe_game,
    describe_player,
    to_option_value,
)
from solver.analysis.plots import (
    ASSISTED_STYLE,
    PLAYER_STYLE,
    SOLVER_STYLE,
    NotebookFigure,
    add_legend,
    draw_marks,
    drop_missing_rates,
    get_max_rate,
    plot_rates,
    truncate_label,
)
from solver.core.errors import InputError
from solver.core.parsing.files import escape_unprintable
from solver.storage.run_key import SOLVER, RunKey

_COLORS = (
    PLAYER_STYLE["color"],
    ASSISTED_STYLE["color"],
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#882255",
)
_MARKERS = "o^DvPX"
_MAX_PANEL_COLUMNS = 3
_MAX_TICKS = 12


def plot_sweep(
    report: pd.DataFrame, along: str | None = None, marks: Mapping[str, float] | None = None
) -> Figure:
    """Return a figure with one curve per player, in one panel per game and rule set.

    `along` names a numeric column of `report`; the default is the one that gives the longest curve. `marks`
    maps labels to rates (0 to 1) drawn as reference lines. If no numeric option varies, this is `plot_rates`.
    """
    report = drop_missing_rates(report)
    records = report.to_dict("records")
    run_keys = list(map(RunKey.from_row, records))
    numeric = build_varying_columns(run_keys).select_dtypes("number")
    if along is not None and along not in numeric:
        raise InputError(
            f"along must be a numeric option that varies ({', '.join(numeric.columns)}); got {along!r}"
        )
    along = along or _find_longest_axis(run_keys, [name for name in numeric.columns if name != "player_seed"])
    if along is None:
        return plot_rates(report, marks=marks)

    values = numeric[along].to_numpy(float, na_value=math.nan)
    positions = _compute_axis_positions(values)
    table = report[["rate", "low", "high"]].assign(
        x=[positions.get(value, math.nan) for value in values],
        game=[describe_game(run_key, [along]) for run_key in run_keys],
        player=_build_labels(run_keys, [str(line.get("version", "")) for line in records], along),
    )
    styles = _build_styles(dict(zip(table["player"], run_keys, strict=True)))
    panels = list(table.groupby("game", sort=False))
    column_count = min(len(panels), _MAX_PANEL_COLUMNS)
    row_count = math.ceil(len(panels) / _MAX_PANEL_COLUMNS)
    figure = NotebookFigure(
        figsize=(max(9, 4 * column_count), 1 + 3.6 * row_count + 0.12 * len(styles)), layout="constrained"
    )
    grid = figure.subplots(row_count, column_count, sharey=True, squeeze=False).flatten()
    for axes, (game, rows) in zip(grid, panels, strict=False):
        for player, points in rows.groupby("player", sort=False):
            _draw_curve(axes, points.sort_values("x"), styles[str(player)])
        draw_marks(axes.axhline, marks)
        _format_axes(axes, str(game), along, positions)
    for axes in grid[len(panels) :]:
        axes.remove()
    max_rate = get_max_rate(report, marks)
    grid[0].set_ylim(-0.02 * max_rate, 1.04 * max_rate)
    figure.supylabel("Share of deals won, with its 95% interval", fontsize="medium")
    add_legend(figure)
    return figure


def _find_longest_axis(run_keys: list[RunKey], names: list[str]) -> str | None:
    """Return the column in `names` whose curve has the most points, or None if no curve has two."""

    def count_points(name: str) -> int:
        curves = Counter(
            (describe_game(run_key, [name]), describe_player(run_key, [name])) for run_key in set(run_keys)
        )
        return max(curves.values())

    return max((name for name in reversed(names) if count_points(name) > 1), key=count_points, default=None)


def _build_labels(run_keys: list[RunKey], versions: list[str], along: str) -> list[str]:
    """Return each row's curve label, with the version if its player has several."""
    versions_by_key = defaultdict(set)
    for run_key, version in zip(run_keys, versions, strict=True):
        versions_by_key[run_key].add(version)
    multi_version_players = {
        run_key.player for run_key in versions_by_key if len(versions_by_key[run_key]) > 1
    }
    return [
        describe_player(run_key, [along]) + f" {version}" * (run_key.player in multi_version_players)
        for run_key, version in zip(run_keys, versions, strict=True)
    ]


def _build_styles(players: dict[str, RunKey]) -> dict[str, dict[str, str]]:
    """Return the color, marker and legend text for each curve label."""
    styles = {}
    for index, label in enumerate(sorted(players, key=lambda label: players[label].player == SOLVER)):
        style = {"color": _COLORS[index % len(_COLORS)], "marker": _MARKERS[index % len(_MARKERS)]}
        is_plain_solver = label == SOLVER
        text = f"{truncate_label(label)} ({players[label].visibility_description})"
        styles[label] = {**(SOLVER_STYLE if is_plain_solver else style), "label": escape_unprintable(text)}
    return styles


def _compute_axis_positions(values: np.ndarray) -> dict[float, float]:
    """Map each value to its x coordinate: logarithmic for a wide range, with infinity placed last."""
    finite = np.unique(values[np.isfinite(values)])
    is_wide = finite[-1] >= 8 * max(1, finite[0])
    coordinates = np.log(np.maximum(finite, 0.5)) if is_wide else finite
    positions = dict(zip(finite.tolist(), coordinates.tolist(), strict=True))
    if np.isinf(values).any():
        positions[math.inf] = coordinates[-1] + (np.ptp(coordinates) / 3 or 1)
    return positions


def _draw_curve(axes: Axes, points: pd.DataFrame, style: dict[str, str]) -> None:
    """Draw one player's rates and intervals, or a horizontal band if it lacks the varied option."""
    color, label = style["color"], style["label"]
    if points["x"].isna().all():  # the player has no such option
        rate, low, high = points[["rate", "low", "high"]].iloc[0]
        axes.axhline(rate, color=color, linewidth=1.5, label=label)
        axes.axhspan(low, high, color=color, alpha=0.12, linewidth=0)
    else:
        axes.vlines(points["x"], points["low"], points["high"], color=color, linewidth=1.5)
        axes.plot(points["x"], points["rate"], marker=style["marker"], markersize=5, color=color, label=label)


def _format_axes(axes: Axes, title: str, along: str, positions: dict[float, float]) -> None:
    """Label `axes`. `positions` maps each value of the option `along` to its x coordinate."""
    spread = max(positions.values()) - min(positions.values())
    ticks: dict[float, str] = {}
    for value, position in reversed(positions.items()):
        if not ticks or min(ticks) - position >= spread / (2 * _MAX_TICKS):
            ticks[position] = str(to_option_value(value))
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(min(positions.values()) - 0.06 * spread, max(positions.values()) + 0.06 * spread)
    axes.set_xlabel(along.replace("_", " "))
    axes.set_title(escape_unprintable(title), loc="left", fontsize="medium", parse_math=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
