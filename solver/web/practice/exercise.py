"""Converting the mistakes that a review found into exercises."""

from collections.abc import Sequence

from solver.advisor.review.steps import Step
from solver.storage.practice_store import Exercise


def create_exercise(
    deal: str,
    moves: Sequence[str],
    mistake: Step,
    *,
    player: str | None = None,
    date: str | None = None,
    had_undos: bool = False,
) -> Exercise:
    """Return the exercise for `mistake`, a step of the game that played `moves` from `deal`."""
    return Exercise(
        deal=deal,
        previous_moves=tuple(moves[: mistake.start_ply]),
        played_line=mistake.moves,
        better_line=mistake.best_line,
        played_probability=float(mistake.played_chance),  # msgspec does not encode numpy scalars
        better_probability=float(mistake.best_chance),
        trial_count=int(mistake.trial_count),
        player=player,
        date=date,
        had_undos=had_undos,
    )
