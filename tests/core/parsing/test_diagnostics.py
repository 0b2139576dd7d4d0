"""The parser's errors and notes as typed data."""

import pickle

import pytest

from solver.core.parsing.diagnostics import DealError
from solver.games import get_game_class
from solver.storage.deals import iter_selected_deals

PYRAMID = get_game_class("pyramid")()
RANKS_ONLY = " ".join("A23456789TJQK" * 4)


def test_deal_error_has_location_and_reason():
    with pytest.raises(DealError) as caught:
        list(iter_selected_deals(PYRAMID, None, "standard", [RANKS_ONLY, RANKS_ONLY, "pass: x"]))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.deal_number, error.line_range) == (2, (3, 3))
    assert error.reason == "'pass:' takes the number so far, from 1"
    assert (str(error), error.format_without_deal()) == (
        f"deal 2, line 3: {error.reason}",
        f"line 3: {error.reason}",
    )


def test_chosen_deals_passes_notes_to_handler(caplog):
    notes, lines = [], ["My game", RANKS_ONLY, PYRAMID.write(PYRAMID.deal(0))]
    deals = list(iter_selected_deals(PYRAMID, None, "standard", lines, notes.append))
    assert [deal.has_suits for deal in deals] == [False, True]
    assert [note.kind for note in notes] == ["skipped_lines", "assigned_suits"]
    assert not caplog.records


def test_game_rules_are_immutable():
    with pytest.raises(TypeError):
        PYRAMID.rules["passes"] = 3
