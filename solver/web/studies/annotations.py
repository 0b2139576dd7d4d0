"""The comment lines of a saved game that hold the rest of a study. The commands skip them as comments.

Each label and key is part of the format of exported text, and must never change.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from solver.core.challenge import Challenge
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.parsing.diagnostics import LineError
from solver.core.results import MOVE_CAP, Line, count_common_moves
from solver.web.studies.answer_model import create_won_answer
from solver.web.studies.creation import apply_goal
from solver.web.studies.study import MAX_VARIATIONS, Study

_LATER_MOVES, _VARIATION, _SHORTENED_WIN = "Later moves", "Other line", "Shortened win"
# The moves follow so many moves of the main line, which includes the later moves.
_MOVES_PATTERN = re.compile(
    rf"# ({_LATER_MOVES}|{_VARIATION}|{_SHORTENED_WIN}), after move (\d{{1,9}}): (.+)"
)
_CHALLENGE_PREFIX = "# Challenge: "
_CHALLENGE_PATTERN = re.compile(
    rf"{_CHALLENGE_PREFIX}kind=(\S+) amount=(\S+) rank=(\S+) board=([1-9]\d{{0,8}}) earned=(\d{{1,9}})"
)


def iter_annotations(study: Study) -> Iterator[str]:
    """Yield the comment lines for the challenge, the later moves, the variations and the shortened wins."""
    if challenge := study.challenge:
        yield (
            f"{_CHALLENGE_PREFIX}kind={challenge.kind} amount={challenge.amount} rank={challenge.rank} "
            f"board={challenge.board_number} earned={challenge.earned}"
        )
    main_line, start = study.full_record.moves, GameRecord(study.game, study.known_start)
    entries = [(_LATER_MOVES, main_line, study.record.ply)]
    entries += [(_VARIATION, start.play_legal_prefix(line).moves, MOVE_CAP) for line in study.variations]
    for win in reversed(study.shortened_wins):
        if study.is_winning_line(line := win.prefix_moves + win.recommended_line):
            entries.append((_SHORTENED_WIN, line, len(win.prefix_moves)))
    for label, line, max_ply in entries:
        if moves := line[(ply := min(count_common_moves(line, main_line), max_ply)) :]:
            yield f"# {label}, after move {ply}: {' '.join(moves)}"


def apply_annotations(study: Study, text: str) -> Study:
    """Add the annotations in `text` to `study`, which holds its deal. Skip, with a note, an illegal line."""
    for line_number, text_line in enumerate(map(str.strip, text.splitlines()), 1):
        if text_line.startswith(_CHALLENGE_PREFIX + "kind="):
            try:
                challenge = _parse_challenge(study.game, text_line)
            except InputError as error:
                raise LineError(line_number, error) from None
            study = replace(study, game=apply_goal(study.game, challenge), challenge=challenge)
        elif match := _MOVES_PATTERN.fullmatch(text_line):
            changed = _add_moves(study, match[1], int(match[2]), tuple(match[3].split()))
            note = f"Skipped line {line_number}, “{match[1]}”: its moves do not fit this game."
            study = changed or replace(study, notes=(*study.notes, note))
    return study


def _parse_challenge(game: Game[Any], text_line: str) -> Challenge[Any]:
    if (challenge_type := game.editor.challenge_type) is None:
        raise InputError(f"{game.title} has no daily challenge")
    if (match := _CHALLENGE_PATTERN.fullmatch(text_line)) is None:
        raise InputError("expected a challenge such as 'kind=cards amount=8 rank=A board=2 earned=4'")
    challenge, earned = challenge_type.parse(match[1], match[2], match[3]), int(match[5])
    if earned >= challenge.amount:
        raise InputError(f"the challenge's earned is {earned}; expected less than {challenge.amount}")
    return replace(challenge, earned=earned, board_number=int(match[4]))


def _add_moves(study: Study, label: str, ply: int, moves: Line) -> Study | None:
    """Return `study` with `moves` after `ply` moves of its main line, or None if they are not legal there."""
    line = study.moves[:ply] + moves
    if ply > len(study.moves) or len(line) > MOVE_CAP:
        return None
    if label == _SHORTENED_WIN:
        win = create_won_answer(line[:ply], moves, is_shortened=True)
        return study.with_answer(win) if study.is_winning_line(line) else None
    if GameRecord(study.game, study.known_start).play_legal_prefix(line).ply < len(line):
        return None
    if label == _LATER_MOVES and ply == len(study.moves):
        return replace(study, moves=line)
    return replace(study, variations=(*study.variations, line)[:MAX_VARIATIONS])
