"""Encoding of deal numbers that overflow the int64 `seed` column, as most of PySolFC's do.

The column holds the number modulo 2^63, minus 2^63. That is negative, so it differs from every ordinary
seed. At most ten numbers share an encoding, and the row's `deal` column identifies the right one.
"""

from typing import Any

from solver.core.errors import InputError
from solver.core.game import Game
from solver.storage.rows import MAX_STORED_SEED

_MODULUS = MAX_STORED_SEED + 1


def encode_seed(seed: int) -> int:
    """Return the value of the `seed` column for `seed`."""
    return seed if seed <= MAX_STORED_SEED else seed % _MODULUS - _MODULUS


def decode_long_seed(game: Game[Any], numbering: str, encoded_seed: int, deal: str) -> int:
    """Return the deal number that has the negative `encoded_seed` and whose text is `deal`."""
    for seed in range(encoded_seed + 2 * _MODULUS, game.numberings.get(numbering, range(0)).stop, _MODULUS):
        if game.write(game.deal(seed, numbering)) == deal:
            return seed
    raise InputError(f"the {numbering} deals of {game.name} have no seed {encoded_seed}")
