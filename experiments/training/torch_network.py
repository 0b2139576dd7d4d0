"""The value network as a PyTorch module, which exports its weights in the layout that numba reads."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from solver.core.jit.float_vector import LANES
from solver.core.jit.records import Array
from solver.games.spider.network import value
from solver.games.spider.network.features import (
    FIRST_RANK_GROUP,
    FIRST_SUIT_GROUP,
    GLOBAL_SHAPES,
    GROUP_COUNT,
    GROUP_SHAPES,
    STAGE_COUNT,
)

_INDIVIDUAL_SCALE = 0.2  # Of a feature's own factor, relative to the factors that it shares.


class FactoredEmbedding(nn.Module):
    """An embedding table that is a fixed base plus a sum of trained factors.

    A feature that crosses several counts has an individual factor, and for each count a one-hot factor and a
    linear factor. Training therefore generalizes to neighbouring features.
    """

    def __init__(self, shapes: tuple[tuple[int, ...], ...], size: int) -> None:
        super().__init__()
        coefficients = torch.block_diag(*map(_build_coefficients, shapes))
        self.coefficients = nn.Buffer(coefficients, persistent=False)
        self.base = nn.Buffer(torch.zeros(len(coefficients), size))
        self.individual = nn.Parameter(torch.zeros(len(coefficients), size))
        self.shared = nn.Parameter(0.03 * torch.randn(coefficients.shape[1], size))

    def forward(self) -> Tensor:
        return self.base + _INDIVIDUAL_SCALE * self.individual + self.coefficients @ self.shared

    def load_table(self, table: Tensor) -> None:
        self.base.copy_(table.view_as(self.base))
        self.shared.zero_()


class ValueNetwork(nn.Module):
    """The network of `network/value.py`. It starts from `net`, or else with a constant output."""

    def __init__(self, net: Array | None) -> None:
        super().__init__()
        wide_size = value.WIDE_SIZE * LANES
        self.group_embedding = FactoredEmbedding(GROUP_SHAPES, value.GROUP_SIZE * LANES)
        self.global_embedding = FactoredEmbedding(GLOBAL_SHAPES, wide_size)
        self.wide = _create_matrix(value.WIDE_START * LANES, wide_size)
        self.narrow = _create_matrix(wide_size, LANES)
        self.biases = nn.Parameter(torch.zeros(STAGE_COUNT, LANES))
        self.output = nn.Parameter(torch.zeros(LANES))
        if net is not None:
            self._load_weights(torch.tensor(net))

    def forward(self, active: Tensor, offsets: Tensor, active_global: Tensor, stages: Tensor) -> Tensor:
        sums = functional.embedding_bag(active, self.group_embedding(), offsets, mode="sum")
        groups = sums.relu().unflatten(0, (-1, GROUP_COUNT))
        pools = [kind.sum(1) for kind in groups.tensor_split((FIRST_RANK_GROUP, FIRST_SUIT_GROUP), 1)]
        wide = functional.embedding_bag(active_global, self.global_embedding(), mode="sum")
        wide = (wide + torch.cat(pools, 1) @ self.wide).relu()
        return (functional.embedding(stages, self.biases) + wide @ self.narrow).relu() @ self.output

    def list_weights(self) -> list[Tensor]:
        """Return the blocks of the compiled network's weight matrix, in order."""
        wide = self.wide.unflatten(1, (-1, LANES)).transpose(0, 1)
        return [self.group_embedding(), self.global_embedding(), wide, self.narrow, self.biases, self.output]

    @torch.no_grad()
    def _load_weights(self, net: Tensor) -> None:
        sizes = [weights.numel() for weights in self.list_weights()]
        group_table, global_table, wide, *others = net.flatten().split(sizes)
        self.group_embedding.load_table(group_table)
        self.global_embedding.load_table(global_table)
        self.wide.copy_(wide.view(value.WIDE_SIZE, -1, LANES).transpose(0, 1).flatten(1))
        for parameter, weights in zip((self.narrow, self.biases, self.output), others, strict=True):
            parameter.copy_(weights.view_as(parameter))


@torch.no_grad()
def export_weights(network: ValueNetwork) -> Array:
    """Return the weight matrix of `network` as the integers that a net's file stores."""
    net = torch.cat([weights.flatten() for weights in network.list_weights()]).view(-1, LANES)
    return (net * value.QUANTIZATION_SCALE).round().clip(-32767, 32767).short().cpu().numpy()


def _create_matrix(input_size: int, output_size: int) -> nn.Parameter:
    return nn.Parameter(input_size**-0.5 * torch.randn(input_size, output_size))


def _build_coefficients(shape: tuple[int, ...]) -> Tensor:
    """Return each feature's coefficients for the shared factors of a table that crosses counts `shape`."""
    columns = []
    for counts, size in zip(np.indices(shape).reshape(len(shape), -1), shape, strict=True):
        columns += [0.5 * np.eye(size)[counts], 2 * counts[:, None] / (size - 1) - 1]
    return torch.tensor(np.hstack(columns), dtype=torch.float32)
