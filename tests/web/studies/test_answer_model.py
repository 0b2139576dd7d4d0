import json
from dataclasses import replace

import msgspec
import pytest

from solver.advisor.analyzer import Verdicts
from solver.advisor.assessment import ScoredLine
from solver.advisor.determinization import SampleOutcomes, SamplingResult
from solver.core.results import SearchResult
from solver.games.pyramid.game import Pyramid
from solver.rendering.display_text import WebStyle
from solver.web.studies.answer_formatting import format_answer
from solver.web.studies.answer_model import Answer, decode_answer, encode_answer

GAME = Pyramid({"passes": 3})
LINE = ("AH+QD", "draw")
SAMPLED = Answer(
    prefix_moves=(),
    recommended_line=LINE,
    lines=(ScoredLine(LINE, 0.06),),
    sampling=SamplingResult(SampleOutcomes(30, 2, 28, 0), SampleOutcomes(30, 20, 10, 0), None),
)
LOST = Answer((), (), verdicts=Verdicts(SearchResult("unwinnable", other_threads_seconds=0), {}))
WON = Answer(("a",), ("b", "c", "d"), verdicts=Verdicts(SearchResult("won", ("b", "c", "d")), {}))


def format_at_start(answer, is_challenge=False):
    return msgspec.to_builtins(format_answer(answer, GAME.deal(0), (), WebStyle(GAME), is_challenge))


@pytest.mark.parametrize("answer", [SAMPLED, LOST, WON, WON.with_shorter_win(("a",), ("e",))])
def test_answer_round_trips_through_json(answer):
    assert decode_answer(json.loads(json.dumps(encode_answer(answer)))) == answer


def test_decode_answer_discards_a_cache_entry_with_a_renamed_field():
    data = encode_answer(replace(SAMPLED, repeats_position=True))
    data["comes_back"] = data.pop("repeats_position")
    assert decode_answer(data) is None


def test_decode_answer_keeps_a_shortened_win_stored_as_sentences():
    line = {"moves": ["b", "c", "d"], "prospect": "", "chance": "", "wins": True}
    data = {"after": ["a"], "outcome": "won", "headline": "Yes", "lines": [line], "is_shortened": True}
    assert decode_answer(data) == replace(WON, is_shortened=True)
    assert decode_answer({**data, "outcome": "likely"}) is None


def test_answer_applies_only_while_its_line_is_followed():
    histories = [(), ("a",), ("a", "b"), ("a", "c"), ("a", "b", "c", "d")]
    assert [WON.applies_to(played_moves) for played_moves in histories] == [False, True, True, False, False]


def test_with_shorter_win_keeps_the_rest_of_a_win_that_is_as_short():
    answer = WON.with_shorter_win(("a", "b"), ("e", "f"))
    assert (answer.prefix_moves, answer.recommended_line, answer.saved_move_count) == (
        ("a", "b"),
        ("c", "d"),
        0,
    )


def test_format_answer_separates_the_headline_from_the_counts():
    view = format_at_start(SAMPLED)
    assert (view["outcome"], view["headline"], view["sampleCounts"]) == (
        "unlikely",
        "Very unlikely",
        (2, 0, 28),
    )
    assert view["details"][0].startswith("The unknown cards were dealt at random 30 times")
    assert view["relaxedRule"] == {
        "rules": {"passes": "unlimited"},
        "label": "My app allows “unlimited passes”",
    }
    assert view["lines"][0]["firstMoveText"] == "Remove the A♥︎ and the Q♦︎ (stock)"


def test_format_answer_mentions_no_other_rule_in_a_challenge():
    assert len(format_at_start(SAMPLED)["details"]) == 2
    view = format_at_start(SAMPLED, is_challenge=True)
    assert len(view["details"]) == 1 and view["relaxedRule"] is None


def test_format_answer_gives_no_command_line_advice():
    view = format_at_start(Answer((), (), verdicts=Verdicts(SearchResult("unknown", reason="memory"), {})))
    assert (view["noLineText"], view["details"]) == ("Unknown: the search filled its memory.", [])


def test_encode_answer_uses_released_keys_for_win():
    assert json.loads(json.dumps(encode_answer(WON.with_shorter_win(("a",), ("e",))))) == {
        "after": ["a"],
        "outcome": "won",
        "lines": [{"moves": ["e"]}],
        "is_shortened": True,
        "saved_move_count": 2,
    }
