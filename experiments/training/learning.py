"""Temporal-difference learning of the value network from self-play decisions, with PyTorch."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from experiments.training.network_inputs import encode_features
from experiments.training.self_play import AFTER, BEFORE
from experiments.training.torch_network import ValueNetwork
from solver.core.jit.records import Array
from solver.games.spider.players.evaluate import WIN_LOG_ODDS

TD_LAMBDA, _TD_STEP_COUNT = 0.6, 8
# Of the error in the differences between a decision's leaves, relative to the error in their level.
_FLIP_DIFFERENCE_WEIGHT, _DEAL_DIFFERENCE_WEIGHT = 16, 6
_AVERAGE_DECAY = 0.997
_PREFETCH_THREAD_COUNT = 2


class Leaves(NamedTuple):
    """The leaves of a batch of decisions, on one side of the reveal."""

    log_odds: Tensor  # As in `DECISION`.
    slots: Tensor  # The flat indexes in `log_odds` of the leaves that a network evaluates.
    inputs: list[Tensor]


class Batch(NamedTuple):
    before: Leaves
    after: Leaves
    next_indexes: Tensor
    results: Tensor
    is_deal: Tensor


class Learner:
    """A network, its optimizer, and the moving average of its weights, which gives the targets and plays."""

    def __init__(self, network: ValueNetwork, device: torch.device) -> None:
        self.device, self.network = device, network.to(device)
        self._average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))
        self.average = self._average.module
        # A feature's individual factor decays faster, so that rare features follow their neighbours.
        groups = [
            {"params": [weights], "weight_decay": 0.5 if name.endswith("individual") else 0.03}
            for name, weights in network.named_parameters()
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.998), eps=1e-6, fused=True)

    def train(self, decision_batches: Iterable[Array], learning_rate: float) -> None:
        """Take one optimizer step for each of `decision_batches`."""
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate
        for batch in self._load_batches(decision_batches):
            with torch.no_grad():
                successors = _predict_log_odds(self.average, batch.after).sigmoid()
            self._optimizer.zero_grad()
            compute_loss(_predict_log_odds(self.network, batch.before), successors, batch).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimizer.step()
            self._average.update_parameters(self.network)

    @torch.no_grad()
    def measure_errors(self, decision_batches: Iterable[Array]) -> list[float]:
        """Return the averaged network's two mean squared errors.

        They are in the game's result, and in the differences between leaves as judged after the reveal.
        """
        errors = [
            _compute_errors(_predict_log_odds(self.average, batch.before).sigmoid(), batch)
            for batch in self._load_batches(decision_batches)
        ]
        return torch.stack(errors).mean(0).tolist()

    def state_dict(self) -> list[dict[str, Tensor]]:
        return [part.state_dict() for part in (self.network, self._average, self._optimizer)]

    def load_state_dict(self, states: list[dict[str, Tensor]]) -> None:
        for part, state in zip((self.network, self._average, self._optimizer), states, strict=True):
            part.load_state_dict(state)

    def _load_batches(self, decision_batches: Iterable[Array]) -> Iterator[Batch]:
        with ThreadPoolExecutor(_PREFETCH_THREAD_COUNT) as executor:
            yield from executor.map(self.load_batch, decision_batches, buffersize=4)

    def load_batch(self, decisions: Array) -> Batch:
        """Encode `decisions` for the network, on its device."""
        sides = []
        for side in (BEFORE, AFTER):
            log_odds = decisions["log_odds"][:, side]
            is_evaluated = np.abs(log_odds) < WIN_LOG_ODDS
            decks, boards = (
                _select_records(decisions[name][:, side], is_evaluated) for name in ("decks", "boards")
            )
            inputs = encode_features(decks, boards)
            slots = np.flatnonzero(is_evaluated)
            sides.append(
                Leaves(self._copy_array(log_odds), self._copy_array(slots), [*map(self._copy_array, inputs)])
            )
        return Batch(
            *sides, *(self._copy_array(decisions[name]) for name in ("next_index", "result", "is_deal"))
        )

    def _copy_array(self, array: Array) -> Tensor:
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        return (
            tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor
        )


def compute_loss(log_odds: Tensor, successors: Tensor, batch: Batch) -> Tensor:
    """Return the loss of the leaves' `log_odds`, given the win probabilities of their `successors`.

    The first leaf's target is its TD(lambda) return. The differences between a decision's leaves should equal
    those between their successors, which share a reveal and so most of their noise.
    """
    is_present, log_odds = ~batch.before.log_odds.isnan(), log_odds.nan_to_num()
    probabilities = log_odds.sigmoid()
    played, targets = probabilities[:, 0].detach(), successors[:, 0]
    for _ in range(_TD_STEP_COUNT):
        surprises = torch.where(batch.next_indexes < 0, 0, (targets - played)[batch.next_indexes])
        targets = successors[:, 0] + TD_LAMBDA * surprises
    level_loss = functional.softplus(log_odds[:, 0]) - targets * log_odds[:, 0]  # The cross-entropy.
    differences = _center_rows(probabilities - successors.nan_to_num(), is_present)
    weights = torch.where(batch.is_deal, _DEAL_DIFFERENCE_WEIGHT, _FLIP_DIFFERENCE_WEIGHT)
    # Dividing by the variance gives the gradient the scale of the cross-entropy's.
    variances = (played * (1 - played)).clamp(min=0.02)
    return (level_loss + weights * differences.square().sum(1) / (2 * variances)).mean()


def _compute_errors(probabilities: Tensor, batch: Batch) -> Tensor:
    is_present = ~batch.before.log_odds.isnan()
    differences = _center_rows((probabilities - batch.after.log_odds.sigmoid()).nan_to_num(), is_present)
    return torch.stack(
        [(probabilities[:, 0] - batch.results).square().nanmean(), differences.square().sum(1).mean()]
    )


def _predict_log_odds(network: ValueNetwork, leaves: Leaves) -> Tensor:
    """Return `leaves.log_odds` with the predictions of `network` for the games that are not finished."""
    predictions = network(*leaves.inputs)
    return leaves.log_odds.flatten().index_copy(0, leaves.slots, predictions).view_as(leaves.log_odds)


def _center_rows(values: Tensor, is_present: Tensor) -> Tensor:
    """Return `values` less the mean of each row's present values, and 0 where absent."""
    means = (values * is_present).sum(1, keepdim=True) / is_present.sum(1, keepdim=True)
    return (values - means) * is_present


def _select_records(records: Array, mask: Array) -> Array:
    """Return `records[mask]`. Copying them as raw bytes is many times as fast as field by field."""
    return records.view(f"V{records.itemsize}")[mask].view(records.dtype)
