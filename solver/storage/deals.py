"""Selection of deals for a command or a board: numbered deals by seed, or typed deals from text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from solver.core.errors import IllegalMoveError, InputError
from solver.core.game import Game
from solver.core.messages import Message, MessageTemplate
from solver.core.options import format_flags
from solver.core.parsing.deal_parser import parse_deals
from solver.core.parsing.diagnostics import DealError, LineError, NoteHandler, ParserNote, log_note
from solver.core.parsing.files import TextSource, format_source_name, iter_source_lines
from solver.core.results import Line
from solver.games import GAMES, get_game_class
from solver.storage.seeds import Seeds
lazy from solver.storage.reader import iter_parts, read_run_seeds

_DETECTION_LINE_COUNT = 100  # lines used to detect the game; enough for any single deal
_OTHER_GAME_TEMPLATE = MessageTemplate(
    "{cause} (is it for --game {name}?)", "{cause} (is it a game of {title}?)"
)


@dataclass(frozen=True)
class Deal:
    """A numbered or typed deal. The `seed` of a typed deal is its index in the text."""

    seed: int
    game: Game[Any]  # with the rules that the text states or implies
    position: Any
    moves: Line = ()  # of a saved game; not yet validated
    is_saved_game: bool = False  # whether the text has a move list, even an empty one
    has_suits: bool = True  # False if the text gave ranks only, so that the parser assigned the suits
    id: Any = None  # as in `ParsedDeal`

    def replay_moves(self) -> Any:
        """Return the position after `moves`. Raise `DealError` if one is illegal."""
        try:
            return (
                self.game.referee(self.position).replay(self.moves).position()
                if self.moves
                else self.position
            )
        except IllegalMoveError as error:
            raise DealError(error, self.seed + 1) from None


def format_saved_game(game: Game[Any], position: Any, moves: Sequence[str]) -> str:
    """Return `position`, any non-standard rules and `moves` in the saved game text format."""
    rules = f"\nrules: {game.serialized_rules}" * (game.serialized_rules != "standard")
    return game.write(position) + rules + f"\nmoves: {' '.join(moves)}" * bool(moves)


def to_json_data(game: Game[Any], position: Any, moves: Sequence[str] = ()) -> dict[str, Any]:
    """Return `position`, the rules and `moves` in the JSON deal format."""
    data = {"game": game.name, **game.to_json_object(position), "rules": game.serialized_rules}
    return data | ({"moves": list(moves)} if moves else {})


def parse_seed_argument(raw_value: Any) -> Seeds | None:
    """Parse `raw_value` like `Seeds.parse`, also accepting None and `@RUN` (the seeds of a stored run)."""
    if isinstance(raw_value, str) and raw_value.startswith("@"):
        if os.path.isdir(os.path.expanduser(raw_value[1:])) or raw_value.lower().endswith(".parquet"):
            seeds = read_run_seeds(raw_value[1:])
            parts = iter_parts(raw_value[1:], ["numbering"])
            seeds.file_argument = raw_value
            seeds.numberings = {name for part in parts for name in part["numbering"].unique().to_pylist()}
            return seeds
    return None if raw_value is None else Seeds.parse(raw_value)


def validate_deal_selection(
    game: Game[Any], seeds: Seeds | None, numbering: str, has_typed_deals: bool
) -> None:
    """Raise `InputError` unless there are either `seeds` within `numbering` or typed deals, not both."""
    if seeds is None and not has_typed_deals:
        raise InputError("no deals selected; expected --seeds 0-99 or --deal FILE")
    if seeds is None:
        if numbering != "standard":
            raise InputError(f"--numbering {numbering} applies only to --seeds, not to --deal")
    elif has_typed_deals:
        raise InputError("give --seeds or --deal, not both")
    elif numbering not in game.numberings:
        owner = game.name + " under these rules" * (numbering in type(game).numberings)
        raise InputError(f"--numbering for {owner} is {' or '.join(game.numberings)}, not {numbering!r}")
    else:
        seeds.require_numbering(numbering, game.numberings)
        other_numberings = [
            name for name, seed_range in game.numberings.items() if seeds.spans[-1][-1] in seed_range
        ]
        advice = (
            f" (is it for --numbering {other_numberings[0]}?)"
            if numbering == "standard" and other_numberings
            else ""
        )
        seeds.require_within(game.numberings[numbering], f"the {numbering} deals", advice)


def iter_selected_deals(
    game: Game[Any],
    seeds: Seeds | None,
    numbering: str,
    source: TextSource | None,
    on_note: NoteHandler = log_note,
) -> Iterator[Deal]:
    """Return a lazy iterator over the deals that `--seeds` and `--numbering`, or `--deal`, select."""
    validate_deal_selection(game, seeds, numbering, has_typed_deals=source is not None)
    if source is not None:
        return _parse_typed_deals(game, iter_source_lines(source), on_note)
    return (Deal(seed, game, game.deal(seed, numbering)) for seed in seeds or ())


def get_single_seed(seeds: Seeds | None) -> int | None:
    """Return the only seed of `seeds`, or None for None. Raise `InputError` if there are several."""
    if seeds is not None and seeds.count > 1:
        raise InputError(f"expected one deal, but --seeds names {seeds.count:,}")
    return None if seeds is None else next(iter(seeds))


def select_single_deal(
    game: Game[Any], seeds: Seeds | None, numbering: str, source: TextSource | None
) -> Deal:
    """Return exactly one deal. If `source` has several, `seeds` is the index of the one to return."""
    seed = get_single_seed(seeds)
    if source is None:
        if seed is None:
            raise InputError("no deal selected; expected --deal FILE or --seeds 17")
        return next(iter_selected_deals(game, seeds, numbering, None))
    selected_deal, deal_count = None, 0
    for deal in iter_selected_deals(game, None, numbering, source):  # validates the whole text
        selected_deal, deal_count = deal if deal.seed == (seed or 0) else selected_deal, deal_count + 1
    if selected_deal is None or (seed is None and deal_count > 1):
        name = format_source_name(source) if isinstance(source, str) else "the text"
        raise InputError(
            f"{name} holds {deal_count:,} deal{'s' * (deal_count > 1)}; "
            f"pick one with --seeds, from 0 to {deal_count - 1}"
        )
    return selected_deal


def _parse_typed_deals(game: Game[Any], lines: Iterator[str], on_note: NoteHandler) -> Iterator[Deal]:
    """Yield the deals in `lines`. An error suggests another game if the text is valid for that one."""
    first_lines, overridden_rules = list(islice(lines, _DETECTION_LINE_COUNT)), dict[str, Any]()
    try:
        for seed, parsed_deal in enumerate(parse_deals(chain(first_lines, lines), game.text_schema, on_note)):
            has_suits = parsed_deal.has_suits
            position, rules = game.build_position(parsed_deal), parsed_deal.rules
            overridden_rules |= {
                name: rules[name]
                for name in game.explicit_rules
                if rules.get(name) not in (None, game.rules[name])
            }
            try:
                deal_game = (type(game)({**rules, **game.explicit_rules}) if rules else game).infer_rules(
                    position
                )
            except InputError as error:
                raise DealError(error, seed + 1) from None
            moves = deal_game.complete_moves(position, parsed_deal.moves) if parsed_deal.moves else ()
            is_saved_game = "moves" in parsed_deal.saved_labels
            yield Deal(seed, deal_game, position, moves, is_saved_game, has_suits, parsed_deal.id)
    except InputError as parse_error:
        matching_games = [name for name in GAMES if _starts_with_deal(get_game_class(name)(), first_lines)]
        if matching_games and game.name not in matching_games:
            cause = parse_error.message if isinstance(parse_error, DealError | LineError) else parse_error
            # Prefer the smallest pack, since one pack could also be the endgame of a game with two.
            other_games = (get_game_class(name)() for name in matching_games)
            other_game = min(other_games, key=lambda candidate: candidate.text_schema.pack_size)
            message = Message(_OTHER_GAME_TEMPLATE, cause=cause, name=other_game.name, title=other_game.title)
            if isinstance(parse_error, DealError):
                raise DealError(message, parse_error.deal_number, parse_error.line_range) from None
            if isinstance(parse_error, LineError):
                raise LineError(parse_error.line_number, message) from None
            raise type(parse_error)(message) from None
        raise
    if overridden_rules:
        used_flags = format_flags({name: game.rules[name] for name in overridden_rules})
        text = (
            f"the text was saved with {format_flags(overridden_rules)}, "
            f"but {used_flags} is used, as you asked."
        )
        on_note(ParserNote("overridden_rules", text))


def _starts_with_deal(game: Game[Any], lines: list[str]) -> bool:
    with suppress(InputError):
        return next(game.parse_positions(lines), None) is not None
    return False
