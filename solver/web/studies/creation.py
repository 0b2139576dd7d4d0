"""Creating a study from a game or a deal, and changing its rules."""

import hashlib
from dataclasses import replace
from typing import Any

from solver.core.cards import UNKNOWN
from solver.core.challenge import Challenge
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.results import MOVE_CAP
from solver.storage.deals import Deal
from solver.web.studies.cursor import advance_cursor
from solver.web.studies.study import Study
from solver.web.studies.validation import find_validation_issue


def create_blank_study(
    game: Game[Any], challenge: Challenge[Any] | None = None, is_under_way: bool = False
) -> Study:
    """Create a study with every card unnamed. If `is_under_way`, its columns have no face-up cards."""
    game = apply_goal(game, challenge)
    start = game.deal(0)
    for pile_index, pile in enumerate(game.build_layout(start).piles):
        if pile.cards:
            card_count = pile.face_down_count if is_under_way and pile.kind == "column" else len(pile.cards)
            start = game.editor.with_pile(start, pile_index, (UNKNOWN,) * card_count, pile.face_down_count)
    study = Study(
        game,
        start,
        is_editing=True,
        is_under_way=is_under_way,
        shows_suits=game.editor.needs_suits,
        challenge=challenge,
    )
    return advance_cursor(study)


def create_study(deal: Deal) -> Study:
    """Create a study at the last move of `deal`; raise `InputError` if a move is illegal."""
    if len(deal.moves) > MOVE_CAP:
        raise InputError(f"a game has at most {MOVE_CAP:,} moves, and this has {len(deal.moves):,}")
    deal.replay_moves()
    return Study(
        deal.game,
        deal.position,
        deal.moves,
        len(deal.moves),
        is_under_way=True,
        shows_suits=deal.has_suits or deal.game.editor.needs_suits,
    )


def create_next_board(study: Study) -> Study:
    if study.challenge is None:
        raise InputError("only a challenge has a next board")
    return create_blank_study(study.game, study.challenge.advance_board(study.challenge_total))


def compute_next_board_id(study_id: str) -> str:
    """Derive the id of the board that follows `study_id`, so that each board has one successor."""
    return hashlib.sha256(f"next board of {study_id}".encode()).hexdigest()[:12]


def update_next_board(study: Study, next_board: Study) -> Study:
    """Return the existing `next_board` with the total of `study`, unless that has moves to redo."""
    challenge = create_next_board(study).challenge
    if challenge == next_board.challenge or study.record.ply < study.full_record.ply:
        return next_board
    return replace(
        next_board.replace_start(next_board.start),
        game=apply_goal(next_board.game, challenge),
        challenge=challenge,
        notes=("The previous board has changed, so this one starts from its new total.",),
        revision=next_board.revision + 1,
    )


def change_rules(study: Study, game: Game[Any]) -> Study:
    """Apply the rules of `game`, and start the editor if they make the start invalid."""
    game = apply_goal(game, study.challenge)
    changed = replace(study.replace_start(game.editor.adapt_to_rules(study.start)), game=game)
    if study.is_editing or not find_validation_issue(changed):
        return changed
    return advance_cursor(changed.rewind_for_editing())


def apply_goal(game: Game[Any], challenge: Challenge[Any] | None) -> Game[Any]:
    """Return `game` with the goal of the current board of `challenge`, if there is one."""
    return game.with_rules(challenge.get_goal_rules()) if challenge else game
