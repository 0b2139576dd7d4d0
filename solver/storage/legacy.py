"""Player versions of stored rows, and detection of rows from earlier releases that give no valid rate.

The column `version` is the release, then `+` and the player's version. Before 0.4.0 the built-in players
had no version, so it is inferred from the release.
"""

from posixpath import normpath
from typing import NamedTuple

from solver.core.errors import InputError
from solver.core.options import PLAYER_SEED_OPTION, UNDOS_OPTION, parse_options
from solver.storage.run_key import SOLVER, RunKey

_UNVERSIONED_RELEASES = ("0.1.0", "0.2.0", "0.3.0")
DEAL_DEPENDENT_RELEASE = "0.2.0"  # the only release whose rows cannot be classified without `has_deal`

# Of the experts of 0.3.0, only the last four-suit one is identifiable, by its weights hash.
_LAST_FOUR_SUIT_EXPERT = {"0.3.0+62c40eb4": "v4.c460b9ad"}


class AggregationKey(NamedTuple):
    """The values that rows must share to be counted together."""

    run_key: RunKey
    version: str  # the player's; empty for a person and for the solver, whose verdicts hold in any version
    invalid_reason: str | None = None  # why these rows give no valid rate

    @classmethod
    def from_run_key(
        cls, run_key: RunKey, version: str, has_deal: bool = True, is_won_at_start: bool = False
    ) -> AggregationKey:
        """Return the key of a row whose `version` column is `version`.

        `has_deal` is whether its `deal` column is set, and `is_won_at_start` whether it is a win in 0 moves.
        """
        run_key = normalize_player_path(run_key)
        if run_key.player == SOLVER or run_key.is_person:
            return cls(run_key, "")
        release, _, player_version = version.partition("+")
        if release in _UNVERSIONED_RELEASES and not run_key.is_custom_player:
            player_version = _LAST_FOUR_SUIT_EXPERT.get(version) or _infer_player_version(
                run_key, release, player_version
            )
        if is_won_at_start and run_key.is_typed:
            return cls(run_key, player_version, "these games were already won when the player was given them")
        return cls(run_key, player_version, _find_invalid_reason(run_key, release, has_deal))

    @property
    def error_message(self) -> str:
        return (
            f"{self.run_key} has rows that give no true rate: {self.invalid_reason}. "
            "Recompute them in a new run."
        )

    def require_valid(self) -> None:
        """Raise `InputError` if these rows give no valid rate."""
        if self.invalid_reason:
            raise InputError(self.error_message)


def normalize_player_path(run_key: RunKey) -> RunKey:
    """Return `run_key` with a normalized player path. Release 0.1 stored paths such as `./mine.py:P`."""
    return run_key if run_key.is_person else run_key._replace(player=normpath(str(run_key.player)))


def _infer_player_version(run_key: RunKey, release: str, weights_hash: str) -> str:
    """Return the version that a built-in player had in `release`, one of `_UNVERSIONED_RELEASES`."""
    version_numbers = {"random": (1, 1, 2), "expert": (1, 2, 3)}  # one per unversioned release
    if run_key.game == "pyramid":
        version_numbers |= {"greedy": (1, 2, 2), "expert": (1, 1, 2)}
    number = version_numbers.get(run_key.player, (1, 1, 1))[_UNVERSIONED_RELEASES.index(release)]
    return f"v{number}.{weights_hash}" if weights_hash else f"v{number}"


def _find_invalid_reason(run_key: RunKey, release: str, has_deal: bool) -> str | None:
    """Return the defect of `release` that biases this player's rows, or None."""
    player, is_pyramid = run_key.player, run_key.game == "pyramid"
    if release not in ("0.1.0", "0.2.0"):
        return None
    if run_key.is_custom_player:  # a row does not record whether the player used `self.random`
        return f"release {release} gave every game the same numbers from self.random"
    uses_randomness = is_pyramid or not {PLAYER_SEED_OPTION.name, UNDOS_OPTION.name}.isdisjoint(
        parse_options(run_key.options)
    )
    if player == "random" or (player == "expert" and uses_randomness):
        return f"release {release} began every game with the same random numbers"
    if player == "greedy" and release == "0.1.0" and is_pyramid:
        return "in release 0.1.0 this player could resign one move from a win"
    # The other players of the grading panel are matched above.
    if player == "greedy" and release == DEAL_DEPENDENT_RELEASE and not has_deal:
        return "they appear to come from solve grade 0.2.0, whose runs have only winnable deals"
    return None
