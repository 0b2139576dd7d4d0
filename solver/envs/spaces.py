"""Action spaces whose `sample` accepts bool masks.

Masks are bool so that `logits[~mask]` is boolean indexing. Gymnasium's own spaces accept only int8.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.vector.utils import batch_space


class MaskedDiscrete(Discrete[np.int64]):
    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(None if mask is None else np.asarray(mask, np.int8), probability)


class MaskedMultiDiscrete(MultiDiscrete[np.int64]):
    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(None if mask is None else tuple(np.asarray(mask, np.int8)), probability)


@batch_space.register
def _batch_action_space(space: MaskedDiscrete, n: int = 1) -> MaskedMultiDiscrete:
    """Batch `n` action spaces, so that Gymnasium's sync and async vector environments accept our masks."""
    return MaskedMultiDiscrete(np.full(n, space.n), seed=deepcopy(space.np_random))
