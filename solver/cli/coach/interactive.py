"""The coach's prompt loop: printing advice, and parsing the user's answers."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import Advisor
from solver.advisor.planner import COSTLY_MOVE_THRESHOLD
from solver.advisor.review.steps import evaluate_moves
from solver.board import Board
from solver.cli.coach.history import AnswerHistory, Event, UndoEvent
from solver.core.cards import CARD_NAMES, UNKNOWN, suit_of
from solver.core.errors import InputError
from solver.core.game_record import GameRecord
from solver.core.parsing.card_parser import SUITLESS, explain_invalid_card, normalize_text, parse_cards
from solver.core.parsing.files import format_source_name
from solver.core.parsing.move_parser import parse_move_token, require_joined_pairs, split_move_tokens
from solver.core.probability import format_probability
from solver.core.quantities import parse_count
from solver.core.results import Line
from solver.rendering.coach_text import format_coach_advice
from solver.rendering.outcome_messages import describe_ending

_TWO_COLUMNS = re.compile(r"[0-9]+-[0-9]+")
HELP = """At the prompt, type:
  the card that turned up   you played the advice
  nothing (Enter)           the same, where no new card turns up
  moves, such as {example:<10} you played these instead
  undo                      take back your last answer
  back 12                   take back 12 moves, and remember the cards seen since
  fix 5H 6H                 the card that you typed as 5H is 6H
  save game.txt             write the game so far, to go on with it or to review it
  quit                      stop, and print the game so far"""


class Coach:
    """An interactive session that advises moves from `board`, and records the user's moves and cards."""

    def __init__(
        self,
        analyzer: Analyzer[Any],
        board: Board,
        print_position: Callable[[Any], None],
        print_text: Callable[[str], None],
    ) -> None:
        self._analyzer = analyzer
        self._game = analyzer.game
        self._print_position = print_position
        self._print_text = print_text
        self._advisor, self._history = Advisor(analyzer), AnswerHistory(board.record)
        self._advised_line: Line = ()  # the most recently printed advice
        self._saved_paths: set[Path] = set()

    @property
    def board(self) -> Board:
        return Board.from_position(self._record.game, self._record.start, self._record.moves)

    @property
    def _record(self) -> GameRecord[Any]:
        return self._history.current.record

    def format_saved_game(self) -> str:
        """Return the game in `--deal` format. Cards of a partly entered reveal follow in a comment."""
        pending_cards = " ".join(CARD_NAMES[card] for card in self._history.current.pending_cards)
        return f"{self.board}\n# then answer: {pending_cards}" if pending_cards else str(self.board)

    def run(self, read_answer: Callable[[str], str | None]) -> bool:
        """Run the prompt loop, and return whether the game was won. `read_answer` returns None at EOF."""
        self._print_text(HELP.format(example=self._game.move_examples[0]))
        advised_snapshot = None
        while not self._record.won:
            if self._history.current is not advised_snapshot:
                advised_snapshot = self._history.current
                self._print_advice()
            answer = read_answer(self._format_prompt())
            if answer is None or answer.strip().lower() in ("quit", "exit"):
                return False
            try:
                self._handle_answer(answer)
            except InputError as error:
                self._print_text(f"Nothing changed: {error}.")
        if end := describe_ending(self._game, self._record.position):
            self._print_text(end.text)
        return True

    def _print_advice(self) -> None:
        """Print the position and its advice, and set `_advised_line`, unless a revealed card is unnamed."""
        self._advised_line = ()
        if not self._history.current.list_unnamed_cards():
            self._print_position(self._record.position)
            assessment = self._advisor.assess_position(self._record.start, self._record.moves)
            self._advised_line, text = format_coach_advice(assessment)
            self._print_text(text)

    def _warn_if_costly(self, position: Any, played: Line) -> None:
        """Warn if `played` deviates from the advice and loses much win probability, excluding luck."""
        if self._advised_line and played != self._advised_line[: len(played)]:
            step = self._analyzer.run_task(
                lambda task_analyzer: evaluate_moves(task_analyzer, position, played)
            )
            if step and step.mistake_cost >= COSTLY_MOVE_THRESHOLD:
                before = format_probability(step.best_chance, step.trial_count)
                after = format_probability(step.played_chance, step.trial_count)
                self._print_text(
                    f"That was costly: {' '.join(step.moves)} lowered the chance of winning from "
                    f"{before} to {after}. Type undo to take it back."
                )

    def _format_prompt(self) -> str:
        locations = self._history.current.apply_events(self._advised_line).list_unnamed_cards()
        if len(locations) > 2:
            return f"Cards that turned up ({locations[0]} to {locations[-1]})"
        if locations:
            return f"Card{'s' * (len(locations) > 1)} that turned up ({' and '.join(locations)})"
        return "Enter when played" if self._advised_line else "Your move, undo or quit"

    def _handle_answer(self, answer: str) -> None:
        """Execute a command, or record moves and cards. Raise `InputError` if `answer` is invalid."""
        first_token, _, argument = answer.strip().partition(" ")
        command = first_token.lower()
        if command in ("help", "h", "?"):
            self._print_text(HELP.format(example=self._game.move_examples[0]))
        elif command in ("undo", "u", "back") and argument.strip():
            if not (ply := self._record.ply):
                raise InputError("there is no move to take back")
            self._history.add_answer([UndoEvent(parse_count(f"the number after {command}", argument, ply))])
        elif command in ("undo", "u", "back"):
            self._history.undo_answer()
            self._print_text("Your last answer is taken back.")
        elif command == "fix":
            if len(cards := self._parse_cards(argument)) != 2:
                raise InputError("fix takes the wrong card and then the right one, as in: fix 5H 6H")
            self._history.correct_card(*cards)
        elif command == "save":
            self._save_game(argument.strip().strip("'\""))
        elif events := self._parse_events(answer):
            position = self._record.position
            self._history.add_answer(events)
            self._warn_if_costly(position, tuple(event for event in events if isinstance(event, str)))

    def _save_game(self, name: str) -> None:
        """Write the game to the file `name`. Overwrite only a file that this coach has written."""
        if not name:
            raise InputError("save takes the name of a file, as in: save game.txt")
        try:
            path = Path(name).expanduser()
            with path.open("w" if path in self._saved_paths else "x", encoding="utf-8") as file:
                file.write(f"{self.format_saved_game()}\n")
        except FileExistsError:
            raise InputError(f"{format_source_name(name)} exists; choose another name") from None
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"cannot write {format_source_name(name)}: {getattr(error, 'strerror', error)}"
            ) from None
        self._saved_paths.add(path)
        self._print_text(
            f"Saved. Give {format_source_name(name)} to --deal to go on with it, or to review it."
        )

    def _parse_events(self, answer: str) -> list[Event]:
        """Parse `answer` as moves and revealed cards. An empty answer, or only cards, implies the advice."""
        snapshot = self._history.current
        if snapshot.list_unnamed_cards():
            return [*self._parse_cards(answer)]
        tokens = split_move_tokens(answer)
        if not tokens:
            if snapshot.apply_events(self._advised_line).list_unnamed_cards():
                raise InputError("type the card that turned up, or the moves that you played instead")
            return [*self._advised_line]
        # An ambiguous first token is a move: 9-5 also parses as two ranks, and a king as a card.
        cards, invalid_tokens = parse_cards(normalize_text(answer))
        is_move = CARD_NAMES.get(cards[0][0]) in self._record.list_legal_moves() if cards else False
        advice_reveals_card = bool(snapshot.apply_events(self._advised_line).list_unnamed_cards())
        if (
            cards
            and not (invalid_tokens or is_move or _TWO_COLUMNS.fullmatch(tokens[0]))
            and advice_reveals_card
        ):
            return [*self._advised_line, *self._parse_cards(answer)]
        if not advice_reveals_card:
            require_joined_pairs(tokens, self._game.move_examples)
        events: list[Event] = []
        for token in tokens:
            is_card = bool(snapshot.apply_events(events).list_unnamed_cards())
            events += (
                self._parse_cards(token) if is_card else [parse_move_token(token, self._game.move_examples)]
            )
        return events

    def _parse_cards(self, text: str) -> list[int]:
        """Parse `text` as cards. The suit is optional in a one-suit game."""
        parsed, invalid_tokens = parse_cards(normalize_text(text))
        cards = [card for card, _ in parsed]
        if self._game.suits == 1:
            piles = self._game.build_layout(self._record.position).piles
            suit = next((suit_of(card) for pile in piles for card in pile.cards if card != UNKNOWN), 0)
            cards = [card - SUITLESS + 13 * suit if card >= SUITLESS else card for card in cards]
        if invalid_tokens or not all(0 <= card < SUITLESS for card in cards):
            raise InputError(explain_invalid_card(invalid_tokens[0] if invalid_tokens else text.strip()))
        return cards
