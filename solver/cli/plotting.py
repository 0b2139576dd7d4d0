"""The options --plot and --mark."""

import io
import re
from pathlib import Path

import click
lazy from matplotlib.figure import Figure

from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.parsing.files import escape_unprintable, quote_text

IMAGE_SUFFIXES = (".png", ".svg", ".pdf")

_RATE_PATTERN = re.compile(r"\s*([0-9]{1,3}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})\s*(%?)\s*")


def _parse_plot_path(_context: click.Context, _option: click.Parameter, text: str | None) -> Path | None:
    if text is None:
        return None
    if Path(text).suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"--plot must end in {' or '.join(IMAGE_SUFFIXES)}, not {text!r}")
    return Path(text).expanduser()


plot_option = click.option(
    "--plot", callback=_parse_plot_path, metavar="FILE", help="Also save a plot as a .png, .svg or .pdf file."
)


def _parse_marks(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float]:
    """Parse `--mark` values into rates from 0 to 1, by label. A bare 1 is rejected as ambiguous."""
    marks = {}
    for text in texts:
        name, _, amount = text.rpartition("=")
        match = _RATE_PATTERN.fullmatch(amount)
        number = float(match[1]) if match else -1
        if not match or number > 100 or (number == 1 and not match[2]):
            raise InputError(f"--mark must be a rate such as 8%, 0.08 or NAME=8%, not {quote_text(text)}")
        rate = number / 100 if match[2] or number > 1 else number
        marks[f"{escape_unprintable(name.strip())}, " * bool(name.strip()) + f"{100 * rate:g}%"] = rate
    return marks


mark_option = click.option(
    "--mark",
    "marks",
    multiple=True,
    callback=_parse_marks,
    metavar="SHARE",
    help="Draw a line in the plot, such as 8% or guide=8%.  [may be repeated]",
)


def save_plot(figure: Figure, path: Path) -> None:
    """Save `figure` in the format of the suffix of `path`. Raise `InputError` if it cannot be written."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=130)
    try:
        path.write_bytes(buffer.getvalue())
    except OSError as error:
        raise InputError(f"--plot {path} cannot be written: {error.strerror}") from None
    log_warning(f"Plot: {path}")
