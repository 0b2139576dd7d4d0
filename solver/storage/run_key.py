"""The key that all rows of one run share."""

import hashlib
import re
from typing import Any, NamedTuple

from solver.core.options import UNDOS_OPTION, UNLIMITED, Option, parse_options
from solver.games import GAMES, get_game_class


class RunKey(NamedTuple):
    """The first six columns of a row. The field names are stored in parquet metadata and must not change."""

    game: str
    suits: int | None
    rules: str
    numbering: str
    player: str
    options: str

    @classmethod
    def from_row(cls, row: Any) -> RunKey:
        """Return the key of `row`, a mapping of columns in which a null `suits` may be NaN."""
        game, suits, *other_values = (row[name] for name in cls._fields)
        return cls(game, int(suits) if str(suits)[0].isdigit() else None, *other_values)

    @property
    def is_person(self) -> bool:
        return str(self.player).startswith(PERSON_PREFIX)

    @property
    def is_custom_player(self) -> bool:
        """Return whether the player is a user's program, such as `mine.py:Careful`."""
        return ":" in self.player and not self.is_person

    @property
    def is_typed(self) -> bool:
        """Return whether the games started from positions in a file, which may be mid-game positions."""
        return self.numbering.startswith(TYPED_PREFIX) and not self.is_person

    def list_differences(self, other: RunKey) -> list[str]:
        """Return a phrase for each field whose value differs from that of `other`."""
        pairs = zip(self._fields, self, other, strict=True)
        return [
            f"{name} {value!r}, not {other_value!r}"
            for name, value, other_value in pairs
            if value != other_value
        ]

    @property
    def game_description(self) -> str:
        return self.describe_game()

    def describe_game(self, *, include_standard_rules: bool = True) -> str:
        """Return a phrase for the game, suits, rules and numbering."""
        phrases = [self.game]
        if self.suits is not None:
            phrases.append("1 suit" if self.suits == 1 else f"{self.suits} suits")
        if self.rules != "standard":
            phrases.append(self.rules)
        elif include_standard_rules:
            phrases.append("standard rules")
        if self.numbering == IMPORTED_NUMBERING:
            phrases.append("imported games")
        elif self.numbering != "standard":
            phrases.append(f"positions of {self.numbering}" if self.is_typed else f"{self.numbering} deals")
        return ", ".join(phrases)

    @property
    def player_description(self) -> str:
        name = self.player if self.options == "standard" else f"{self.player} {self.options}"
        return f"{name} ({self.visibility_description})"

    @property
    def visibility_description(self) -> str:
        """Return a phrase that states which cards the player sees, and any bias in the deals."""
        visibility = (
            "every card known"
            if self.player == SOLVER
            else self.advantage_description or "sees only face-up cards"
        )
        return visibility + "; winnable deals only" * self.is_winnable_only

    @property
    def is_winnable_only(self) -> bool:
        return WINNABLE_ONLY in self.options.split()

    @property
    def advantage_description(self) -> str:
        """Return a phrase for the player's extra knowledge and undos, or "" if it has none."""
        return "; ".join(self.list_advantages())

    def list_advantages(self) -> list[str]:
        """Return the clauses of `advantage_description`."""
        options = parse_options(self.options)
        if PEEK.name in options:
            return ["sees every card"]
        expert = get_game_class(self.game)().expert if self.game in GAMES else None
        known_cards = expert.describe_known_cards(options) if expert else ""
        if not (undos := options.get(UNDOS_OPTION.name)):
            return [known_cards] if known_cards else []
        undo_limit = {"1": "once", UNLIMITED: "without limit"}.get(str(undos), f"{undos} times")
        return [known_cards or "sees only face-up cards", f"may undo {undo_limit}"]

    def __str__(self) -> str:
        return f"{self.game_description}; {self.player_description}"

    def format_file_name(self, discriminator: str | None = None) -> str:
        """Return a portable name for the run's directory. The result must be the same in every release.

        With a `discriminator`, such as a player version, the name ends in a hash of it and of the key.
        """
        values = [self.game, self.suits and f"suits={self.suits}", *self[2:]]
        name = "_".join(
            re.sub(r"[^\w]+", "-", str(value)) for value in values if value not in (None, "standard")
        )
        if discriminator is not None:
            # The hashed text determines the paths of stored runs, so it must not follow the class name.
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            digest = hashlib.sha256(f"(Identity({fields}), {discriminator!r})".encode()).hexdigest()
            name = f"{name[:100]}_{digest[:8]}"
        return f"{name}.parquet"


SOLVER = "solver"
PERSON_PREFIX = "person:"  # of the `player` of a human's games
AGENT_PREFIX = "agent:"  # of the `player` of a policy's games in an environment
TYPED_PREFIX = "file:"  # of the `numbering` of deals that were parsed from text
IMPORTED_NUMBERING = TYPED_PREFIX + "imported"  # of complete games that a person played elsewhere
WINNABLE_ONLY = "winnable-only"  # in the `options` of a player that was given only winnable deals
PEEK = Option("peek", "An agent is shown the hidden cards too.", False)
