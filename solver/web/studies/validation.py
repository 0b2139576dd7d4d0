"""Checking that an entered start position can occur."""

from dataclasses import replace

from solver.core.errors import InputError
from solver.core.parsing.diagnostics import DealError
from solver.core.position_editor import CardLocation, ValidationIssue
from solver.rendering.outcome_messages import capitalize_first
from solver.web.studies.study import Study


class InvalidPositionError(InputError):
    """The position cannot occur. `locations` are those of the offending cards in the start."""

    def __init__(self, issue: ValidationIssue) -> None:
        super().__init__(issue.message)
        self.locations = issue.locations


def finish_editing(study: Study) -> Study:
    """Close the editor; raise `InvalidPositionError` if the start is invalid."""
    if issue := find_validation_issue(study):
        raise InvalidPositionError(issue)
    ply = study.current_ply or study.resume_ply
    return replace(study, is_editing=False, cursor=None, current_ply=ply, resume_ply=0)


def finish_if_valid(study: Study) -> Study:
    """Close the editor if the start is complete and valid; otherwise return `study` unchanged."""
    return study if study.blanks or find_validation_issue(study) else finish_editing(study)


def find_validation_issue(study: Study) -> ValidationIssue | None:
    """Return the first reason why the start is invalid. Cards that later moves reveal may be unnamed."""
    at_start = replace(study, current_ply=0, is_editing=True)
    if blanks := tuple(blank for blank in at_start.blanks if study.piles[blank.pile].kind != "stack"):
        message = "This card has no name yet." if len(blanks) == 1 else "These cards have no names yet."
        return ValidationIssue(message, blanks)
    for pile_index, pile in enumerate(study.piles):
        if pile.kind == "column" and pile.face_down_count == len(pile.cards) > 0:
            return ValidationIssue(
                f"Column {pile.label} needs a face-up card. If it is empty, set its face-down cards to 0.",
                (CardLocation(pile_index, pile.face_down_count - 1),),
            )
    if issue := study.editor.find_issue(study.start):
        return issue
    try:  # The text that Save exports must parse again.
        study.game.infer_rules(next(study.game.parse_positions(study.game.write(study.start).splitlines())))
    except InputError as error:
        reason = error.message if isinstance(error, DealError) else error
        return ValidationIssue(capitalize_first(f"{study.style.format_message(reason)}."))
    return None
