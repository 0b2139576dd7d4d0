"""The replay of a game as a self-contained HTML page."""

import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from solver.advisor.review.review import Review
from solver.core.errors import InputError
from solver.core.parsing.files import format_source_name
from solver.core.probability import format_probability
from solver.rendering.display_text import WebStyle
from solver.rendering.frames import iter_frames
from solver.rendering.html_bundle import SIGNATURE, render_page
from solver.rendering.replay import Replay
from solver.rendering.review_text import (
    NO_MISTAKE_MESSAGE,
    describe_winnability,
    format_mistake_heading,
    format_review_summary,
)
from solver.rendering.scenes import serialize_layout, serialize_scenes

REPLAY_DIRECTORY = "rendering/assets/replay"


class ReplayPage(NamedTuple):
    title: str
    subtitle: str
    data: dict[str, Any]


def build_replay_page(
    replay: Replay, review: Review[Any] | None = None, reveal: bool = False, initial_ply: int = 0
) -> ReplayPage:
    """Return the title, subtitle and script data of the page. `reveal` initially shows face-down cards."""
    game, ending = replay.game, replay.format_ending(WebStyle(replay.game))
    data = {
        "layout": serialize_layout(replay.frames[0]),
        "scenes": serialize_scenes(game, replay.frames),
        "ending": ending and {"outcome": ending.outcome, "text": ending.text},
        "initialPly": initial_ply,
        "reveal": reveal,
        "review": review and _serialize_review(review),
    }
    return ReplayPage(replay.title, replay.subtitle, data)


def render_replay_page(
    replay: Replay, review: Review[Any] | None = None, reveal: bool = False, initial_ply: int = 0
) -> str:
    """Return the HTML of the page that `build_replay_page` describes."""
    return render_page(REPLAY_DIRECTORY, *build_replay_page(replay, review, reveal, initial_ply))


def wrap_in_iframe(page: str) -> str:
    """Embed `page` in an iframe, which isolates its styles and key bindings from a notebook's."""
    return (
        f'<iframe sandbox="allow-scripts" title="Solitaire" srcdoc="{html.escape(page)}" '
        'style="width:100%;max-width:900px;height:640px;border:0;border-radius:8px"></iframe>'
    )


def check_page_path(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` if writing to `path` would overwrite a non-empty file other than a replay page."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a string or path object, not {type(path).__name__}")
    try:
        if Path(path).is_file():
            with open(path, "rb") as file:
                header = file.read(1000)
            if header and SIGNATURE.encode() not in header:
                raise InputError(
                    f"{format_source_name(path)} exists and is not a replay page; choose another name"
                )
    except OSError as error:
        raise InputError(f"cannot write {format_source_name(path)}: {error.strerror}") from None


def save_page(page: str, path: str | os.PathLike[str]) -> None:
    check_page_path(path)
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {format_source_name(path)}: {error.strerror}") from None


def _serialize_review(review: Review[Any]) -> dict[str, Any]:
    """Return the review data that the page's script reads."""

    def serialize_branch(fork_ply: int, moves: Sequence[str]) -> dict[str, Any]:
        """Serialize the variation that plays `moves` from `fork_ply`."""
        frames = list(iter_frames(review.game, review.start, [*review.moves[:fork_ply], *moves]))
        scenes = serialize_scenes(review.game, frames[fork_ply:])
        return {"fork": fork_ply, "moves": [*moves], "scenes": scenes, "won": frames[-1].won}

    winnability = None
    if bounds := review.winnability:
        win = serialize_branch(bounds.last_winnable or 0, bounds.solution) if bounds.solution else None
        winnability = {"won": bounds.last_winnable, "lost": bounds.first_unwinnable, "win": win}
    return {
        "steps": [
            {
                "start": step.start_ply,
                "fork": step.fork_ply,
                "end": step.end_ply,
                "best": step.best_chance,
                "played": step.played_chance,
                "luck": step.luck,
                "labels": {
                    "best": format_probability(step.best_chance, step.trial_count),
                    "played": format_probability(step.played_chance, step.trial_count),
                    "after": format_probability(round(step.played_chance + step.luck, 9), step.trial_count),
                },
            }
            for step in review.steps
        ],
        "summary": format_review_summary(review, WebStyle(review.game)),
        "mistakes": [
            {
                "heading": format_mistake_heading(step),
                "fork": step.fork_ply,
                "end": step.end_ply,
                "chance": step.best_chance,
                "better": {
                    **serialize_branch(step.fork_ply, step.better_line),
                    "chance": format_probability(step.best_chance, step.trial_count),
                },
                "played": {
                    **serialize_branch(step.fork_ply, review.moves[step.fork_ply : step.end_ply]),
                    "chance": format_probability(step.played_chance, step.trial_count),
                },
            }
            for step in review.worst_mistakes
        ],
        "noMistakeText": NO_MISTAKE_MESSAGE if review.steps and not review.worst_mistakes else "",
        "hindsight": winnability,
        "hindsightText": " ".join(describe_winnability(review, WebStyle(review.game))),
    }
