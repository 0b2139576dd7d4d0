"""Plots of rates and differences with their intervals. They need neither a display nor pyplot."""

import io
from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter

from solver.analysis.quantiles import LEVELS, METRICS
from solver.core.errors import InputError
from solver.core.formatting import format_percent
from solver.core.parsing.files import escape_unprintable
from solver.storage.run_key import SOLVER, RunKey

# Distinguished by marker as well as color.
SOLVER_STYLE = {"color": "#D55E00", "marker": "s", "label": "can be won, with every card known"}
PLAYER_STYLE = {"color": "#0072B2", "marker": "o", "label": "won by a player who sees only face-up cards"}
ASSISTED_STYLE = {
    "color": "#009E73",
    "marker": "^",
    "label": "won by a player who knows hidden cards or may undo",
}


class NotebookFigure(Figure):
    """A figure that a notebook displays as a cell's value, even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def plot_rates(
    report: pd.DataFrame,
    labels: Sequence[str] | None = None,
    marks: Mapping[str, float] | None = None,
    axes: Axes | None = None,
) -> Figure:
    """Return a figure with the rate and interval of each row of `report`.

    `labels` has one text per row. `marks` maps labels to rates (0 to 1) drawn as reference lines.
    """
    has_rate = report["rate"].notna()
    report = drop_missing_rates(report)
    labels = labels if labels is None else list(compress(labels, has_rate))
    run_keys = [RunKey.from_row(record) for record in report.to_dict("records")]
    games = {run_key.game_description for run_key in run_keys}
    if labels is None:
        labels = [_build_label(run_key, with_game=len(games) > 1) for run_key in run_keys]
    annotations = [
        f"{format_percent(rate)} of {deal_count:,}"
        for rate, deal_count in zip(report["rate"], report["deals"], strict=True)
    ]
    styles = list(map(_get_style, run_keys))
    axes = _draw_intervals(axes, report.assign(point=report["rate"]), labels, annotations, styles)
    draw_marks(axes.axvline, marks)
    max_rate = get_max_rate(report, marks)
    axes.set(xlim=(-0.02 * max_rate, 1.04 * max_rate), xlabel="Share of deals won, with its 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(games) == 1:
        axes.set_title(games.pop(), loc="left", parse_math=False)
    add_legend(figure := _get_figure(axes))
    return figure


def _get_style(run_key: RunKey) -> dict[str, str]:
    if run_key.player == SOLVER:
        return SOLVER_STYLE
    return ASSISTED_STYLE if run_key.advantage_description else PLAYER_STYLE


def plot_quantiles(report: pd.DataFrame) -> Figure:
    """Return box plots of the length of wins and of the positions searched, per row of `report`."""
    records = report.to_dict("records")
    run_keys = list(map(RunKey.from_row, records))
    games = {run_key.game_description for run_key in run_keys}
    figure = NotebookFigure(figsize=(10, 1.7 + 0.45 * len(records)), layout="constrained")
    length_axes, node_axes = panels = figure.subplots(1, len(METRICS), sharey=True)
    node_axes.set_xscale("symlog", linthresh=1, linscale=0.3)  # a search may need no node
    for axes, (metric, description) in zip(panels, METRICS.items(), strict=True):
        for index, (record, run_key) in enumerate(zip(records, run_keys, strict=True)):
            values = {level: record[f"{metric}_{level}"] for level in LEVELS}
            color = _get_style(run_key)["color"]
            axes.plot([values["min"], values["max"]], [index] * 2, color=color, linewidth=1)
            axes.plot(
                [values["p25"], values["p75"]], [index] * 2, color=color, linewidth=9, solid_capstyle="butt"
            )
            axes.plot([values["p90"], values["p99"]], [index] * 2, "|", color=color, markersize=9)
            axes.plot(values["p50"], index, "o", color=color, markerfacecolor="white", markersize=6)
        axes.set_xlabel(description.capitalize())
        _format_row_axes(axes, [_build_label(run_key, with_game=len(games) > 1) for run_key in run_keys])
    node_axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    if len(games) == 1:
        length_axes.set_title(games.pop(), loc="left", parse_math=False)
    figure.supxlabel(
        "Line: minimum to maximum. Bar: quartiles. Circle: median. Ticks: 90th and 99th percentiles.",
        fontsize="small",
    )
    return figure


def drop_missing_rates(report: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `report` that have a rate. Raise InputError if none has."""
    if report["rate"].isna().all():
        raise InputError("there is no rate to draw")
    return report[report["rate"].notna()]


def get_max_rate(report: pd.DataFrame, marks: Mapping[str, float] | None) -> float:
    """Return the largest upper bound or mark, which the rate axis must include."""
    return float(max([report["high"].max(), *(marks or {}).values()]))


def draw_marks(draw_line: Callable[..., object], marks: Mapping[str, float] | None) -> None:
    """Draw a reference line for each rate in `marks`, labelled with its key, by calling `draw_line`."""
    for index, (name, rate) in enumerate((marks or {}).items()):
        draw_line(rate, color="0.35", linewidth=1, linestyle=("--", ":", "-.")[index % 3], label=name)


def add_legend(figure: Figure) -> None:
    """Add one legend for all panels of `figure`."""
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legends.clear()
    column_count = 2 if max(map(len, handles)) < 66 else 1
    legend = figure.legend(
        handles.values(), handles, loc="outside lower center", ncols=column_count, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def plot_differences(comparisons: pd.DataFrame, axes: Axes | None = None) -> Figure:
    """Return a figure with the difference and interval of each `compare_many` row, in percentage points."""
    points = comparisons[["difference", "low", "high"]].rename(columns={"difference": "point"}) * 100
    annotations = [f"{point:+.2f} ({low:+.2f} to {high:+.2f})" for point, low, high in points.to_numpy()]
    style = {**PLAYER_STYLE, "label": ""}
    axes = _draw_intervals(axes, points, list(comparisons["name"]), annotations, [style] * len(points))
    axes.axvline(0, color="0.35", linewidth=1)
    axes.set_xlabel("Difference in win rate on the same deals, in percentage points")
    return _get_figure(axes)


def _build_label(run_key: RunKey, with_game: bool) -> str:
    player = run_key.player if run_key.options == "standard" else f"{run_key.player} {run_key.options}"
    return f"{run_key.game_description}\n{truncate_label(player)}" if with_game else truncate_label(player)


def truncate_label(player: str) -> str:
    return player if len(player) <= 50 else f"…{player[-49:]}"


def _draw_intervals(
    axes: Axes | None,
    table: pd.DataFrame,
    labels: Sequence[str],
    annotations: Sequence[str],
    styles: Sequence[dict[str, str]],
) -> Axes:
    """Draw each row's `point`, `low` and `high` as an interval, on a new figure if `axes` is None."""
    if axes is None:
        axes = NotebookFigure(figsize=(9, 1.5 + 0.45 * len(table)), layout="constrained").subplots()
    for index, (point, low, high) in enumerate(table[["point", "low", "high"]].to_numpy()):
        style = styles[index]
        axes.plot([low, high], [index, index], color=style["color"], linewidth=2, solid_capstyle="butt")
        axes.plot(point, index, style["marker"], color=style["color"], markersize=5, label=style["label"])
        axes.text(1.02, index, annotations[index], transform=axes.get_yaxis_transform(), va="center")
    _format_row_axes(axes, labels)
    return axes


def _format_row_axes(axes: Axes, labels: Sequence[str]) -> None:
    """Format `axes` with a row for each of `labels`, from the top."""
    tick_labels = ["\n".join(map(escape_unprintable, str(label).split("\n"))) for label in labels]
    axes.set_yticks(range(len(labels)), tick_labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(color="0.9")
    axes.spines[["top", "right", "left"]].set_visible(False)


def _get_figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure
