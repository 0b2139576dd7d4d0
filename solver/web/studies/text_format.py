"""Converting between studies and the text that `--deal` reads."""

import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from solver.core.challenge import Challenge
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.messages import TextStyle
from solver.core.parsing.card_parser import normalize_text, parse_cards
from solver.core.parsing.diagnostics import DealError, LineError, ParserNote
from solver.core.parsing.files import read_lines
from solver.games import GAMES, get_game_class
from solver.rendering.outcome_messages import capitalize_first
from solver.storage.deals import Deal, format_saved_game, iter_selected_deals, select_single_deal
from solver.storage.seeds import Seeds
from solver.web.studies.annotations import apply_annotations, iter_annotations
from solver.web.studies.creation import apply_goal, create_study
from solver.web.studies.study import Study

# This comment is part of the format of exported text, and must never change.
_ASSIGNED_SUITS_MARKER = "The suits are made up, since they play no part."
_HEADER_LINE_COUNT = 100


def format_study(study: Study) -> str:
    """Format the start and the moves up to the current position as a saved game, with annotations."""
    title = f"# {study.game.title}." + f" {_ASSIGNED_SUITS_MARKER}" * (not study.shows_suits)
    saved_game = format_saved_game(study.game, study.known_start, study.record.moves)
    return "\n".join([title, *iter_annotations(study), saved_game, ""])


def compute_study_id(study: Study) -> str:
    """Derive an id from the content, so that opening the same file again resumes its study."""
    return hashlib.sha256(format_study(study).encode()).hexdigest()[:12]


def read_study(game: Game[Any], seeds: Seeds | None, path: str) -> Study:
    """Read the file at `path`; `seeds` selects one of several deals."""
    lines = read_lines(path)
    header = list(islice(lines, _HEADER_LINE_COUNT))  # Standard input can be read only once.
    text = "\n".join(line.rstrip("\r\n") for line in header)
    study = _create_from_text(select_single_deal(game, seeds, "standard", chain(header, lines)), text)
    return study if seeds else apply_annotations(study, text)  # They could belong to any of several deals.


def parse_study(text: str, default_game: Game[Any], challenge: Challenge[Any] | None = None) -> Study:
    """Parse a deal of any game. Rules that `text` states override those of `default_game`.

    `challenge` applies only if the deal is one of `default_game`. If no game accepts `text`, raise the error
    of the game that it names, or else that of `default_game`.
    """
    others = [get_game_class(name)() for name in GAMES if name != default_game.name]
    # Try smaller packs first, since one pack could also be the endgame of a game with two.
    others.sort(key=lambda game: game.text_schema.pack_size)
    games = sorted([default_game, *others], key=lambda game: not re.search(rf"\b{game.title}\b", text, re.I))
    errors = []
    for game in games:
        try:
            deal, notes = _parse_with_default_rules(text, game)
        except InputError as error:
            errors.append(error)
            continue
        study = _create_from_text(deal, text)
        if challenge and game is default_game:
            study = replace(study, game=apply_goal(study.game, challenge), challenge=challenge)
        texts = (capitalize_first(note.text) for note in notes if note.kind != "assigned_suits")
        return apply_annotations(replace(study, notes=tuple(texts)), text)
    raise errors[0]


def parse_card_list(text: str) -> list[int]:
    """Return the cards in `text`, or an empty list if it contains anything else."""
    tokens, unrecognized = parse_cards(normalize_text(" ".join(text.split())))
    return [] if unrecognized or any(card < 0 for card, _ in tokens) else [card for card, _ in tokens]


def format_error(style: TextStyle, error: InputError) -> str:
    """Format `error` for a page, which needs no deal number since its text holds one deal."""
    if isinstance(error, DealError) and error.deal_number == 1:
        return DealError(style.format_message(error.message), 1, error.line_range).format_without_deal()
    if isinstance(error, LineError):
        return str(LineError(error.line_number, style.format_message(error.message)))
    return style.format_message(error)


def get_error_line_number(error: InputError) -> int | None:
    """Return the number of the line that caused `error`, counted from 1, or None unless it is exactly one."""
    if isinstance(error, DealError) and error.line_range and error.line_range[0] == error.line_range[1]:
        return error.line_range[0]
    return error.line_number if isinstance(error, LineError) else None


def _create_from_text(deal: Deal, text: str) -> Study:
    return create_study(replace(deal, has_suits=False) if _ASSIGNED_SUITS_MARKER in text else deal)


def _parse_with_default_rules(text: str, game: Game[Any]) -> tuple[Deal, list[ParserNote]]:
    """Parse `text` on its own if possible, and take from `game` only the rules that it leaves open."""
    try:
        deal, notes = _parse_single_deal(text, type(game)())
    except InputError:
        return _parse_single_deal(text, game)
    with suppress(InputError):
        deal = replace(deal, game=game.with_rules(deal.game.explicit_rules).infer_rules(deal.position))
    return deal, notes


def _parse_single_deal(text: str, game: Game[Any]) -> tuple[Deal, list[ParserNote]]:
    notes: list[ParserNote] = []
    deal, *others = islice(iter_selected_deals(game, None, "standard", [text], on_note=notes.append), 2)
    if others:
        raise InputError("the text holds more than one deal; paste just one")
    return deal, notes
