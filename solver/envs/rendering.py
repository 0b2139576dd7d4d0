"""Frames for `render_mode="rgb_array"`, which video recorders need and Stable-Baselines3 asks for."""

import textwrap

import numpy as np
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.figure import Figure

from solver.core.jit.records import Array

_LINE_LENGTH = 90  # characters; at this length the text of any position fits the frame
_DPI = 80
_FRAME_INCHES = (8, 4)  # 640 x 320 pixels


def draw_text_frame(text: str) -> Array:
    """Draw `text` into an RGB array of the fixed shape (320, 640, 3)."""
    lines = (textwrap.fill(line, _LINE_LENGTH, subsequent_indent="    ") for line in text.splitlines())
    figure = Figure(_FRAME_INCHES, _DPI, facecolor="white")
    figure.text(0.02, 0.97, "\n".join(lines), va="top", family="DejaVu Sans Mono", size=10, color="black")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
