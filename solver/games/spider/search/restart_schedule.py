"""The restart schedule: the solver's attempts on a position, in an order independent of budget and threads.

`SCHEDULES` is the data, and `select_schedule` chooses from it by the position alone. `memory` is the limit in
bytes for the beams and the proofs together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count

from solver.games.spider.engine.board import MAX_COLUMNS
from solver.games.spider.engine.moves import (
    LEAN,
    NO_REPEATED_CARD,
    ONE_EMPTY_COLUMN,
    SAME_SUIT_SPLITS,
    SHIFTS,
)
from solver.games.spider.proof.exhaustive_search import ALL_PRUNING, POOLED_WITH_STOCK
from solver.games.spider.rules.position import Position
from solver.games.spider.search.attempts import (
    EXHAUSTION_WIDTH,
    NO_LIMIT,
    Attempt,
    BeamAttempt,
    ProofAttempt,
    ReachabilityAttempt,
)
from solver.games.spider.search.buffer_pool import get_bytes_per_width
from solver.games.spider.search.staged_beam import BeamPlan
from solver.games.spider.search.weight_variants import WeightVariant, get_beam_weights

FIRST_WIDTH = 10
DEFAULT_FLAGS = SHIFTS | SAME_SUIT_SPLITS | ONE_EMPTY_COLUMN | NO_REPEATED_CARD
LEAN_FLAGS = DEFAULT_FLAGS | LEAN

_MAX_STOCK_TO_PROVE = 30  # a *long* game has two packs and more
_RUNS_PER_PACK = 4
_PROOF_MEMORY_PERCENT = 60  # reserved in a schedule with proofs, whose tables persist while beams run


@dataclass(frozen=True)
class Beams:
    """One attempt: a beam for each of `widths`, with salts that count up from `first_salt`."""

    weights: WeightVariant
    first_salt: int
    widths: tuple[int, ...]
    flags: int = LEAN_FLAGS
    proof_nodes: int = 0  # of the proof that follows, per unit of the last beam's width
    is_tapering: bool = False
    memory_divisor: int = 1  # the beams use at most this fraction of `memory`
    odd_round_flags: int | None = None  # replaces `flags` in odd rounds of a schedule's loop

    @property
    def beam_count(self) -> int:
        return len(self.widths)

    def advance(self, round_index: int, salt_step: int) -> Beams:
        """Return this attempt for the round `round_index` of a loop: 2.5 times as wide as in the last."""
        widths = self.widths
        for _ in range(round_index):
            widths = tuple(min(width * 5 // 2, NO_LIMIT) for width in widths)
        flags = self.odd_round_flags if self.odd_round_flags and round_index % 2 else self.flags
        return replace(self, first_salt=self.first_salt + round_index * salt_step, widths=widths, flags=flags)

    def iter_plans(self, suit_count: int, memory: int) -> Iterator[BeamPlan]:
        max_width = compute_max_width(memory, self.is_tapering) // self.memory_divisor
        for salt, width in enumerate(self.widths, self.first_salt):
            weights = get_beam_weights(self.weights, salt, suit_count)
            yield BeamPlan(weights, min(width, max_width), self.flags, salt, is_tapering=self.is_tapering)


@dataclass(frozen=True)
class NarrowBeams:
    """One attempt: part of an endless sequence of beams that widen slowly, and vary their weights instead."""

    first_salt: int
    beam_count: int
    proof_nodes: int = 0

    def advance(self, round_index: int, salt_step: int) -> NarrowBeams:
        return replace(self, first_salt=self.first_salt + round_index * salt_step)

    def iter_plans(self, suit_count: int, memory: int) -> Iterator[BeamPlan]:
        width = FIRST_WIDTH
        for salt in range(self.first_salt + self.beam_count):
            if salt >= self.first_salt:
                weights = get_beam_weights(_NARROW_WEIGHTS[min(salt // 4, 2)], salt, suit_count)
                is_pruned = salt % 16 != 15  # periodically allow every split and every empty column
                yield BeamPlan(weights, width, DEFAULT_FLAGS if is_pruned else SHIFTS, salt, is_pruned)
            growth = width // 3 if salt < 4 else min(width // 9, max(2, 1000 // width))
            width = min(width + growth, compute_max_width(memory))


@dataclass(frozen=True)
class ProofPlan:
    """An exhaustive search that resumes after each attempt, for `percent` of that attempt's `proof_nodes`."""

    percent: int = 100  # also of the proofs' memory
    pruning: int = ALL_PRUNING
    probe: Beams | None = None  # one beam; see `ProofAttempt`


@dataclass(frozen=True)
class Schedule:
    """The attempts of `start` once, and then those of `loop` for ever, with new salts in each round."""

    start: tuple[Beams | NarrowBeams, ...]
    loop: tuple[Beams | NarrowBeams, ...]
    proofs: tuple[ProofPlan, ...] = (ProofPlan(),)

    @cached_property
    def beam_memory_percent(self) -> int:
        return 100 - _PROOF_MEMORY_PERCENT * any(row.proof_nodes for row in self.start + self.loop)


_QUICK = WeightVariant("quick", is_annealed=True)
_OPEN = WeightVariant("open")
_OPEN_PERTURBED = replace(_OPEN, is_perturbed=True)
_WIDE = WeightVariant("wide")
_WIDE_MIDDLE = WeightVariant("wide", frozendict(move=3))
_HARD = WeightVariant(
    "wide", frozendict(move=1, full_width_misfits=15, misfit_jitter=25, landing_jitter=10), stall_thirds=2
)
_HARD_MIDDLE = replace(_HARD, overrides=_HARD.overrides | {"move": 3})
_HARD_PERTURBED = replace(_HARD, is_perturbed=True)
_THOROUGH = WeightVariant("thorough", frozendict(move=1), is_perturbed=True)
# For salts 0 to 3, 4 to 7, and the rest
_NARROW_WEIGHTS = (WeightVariant("brief"), WeightVariant("brief", frozendict(move=1)), _THOROUGH)
_PLAYED_FAST = WeightVariant("played_fast")  # without lookahead
_PLAYED_FAST_PERTURBED = replace(_PLAYED_FAST, is_perturbed=True)
_PLAYED = WeightVariant("played")
_PLAYED_PERTURBED = replace(_PLAYED, is_perturbed=True)
_ENDGAME = WeightVariant("endgame")
_ENDGAME_PERTURBED = replace(_ENDGAME, is_perturbed=True)

_PLAYED_WIDTHS = (14, 17, 21, 27, 33, 42, 52, 65, 81, 101)  # in one attempt, since shared penalties win more
_MIDDLE_WIDTHS = (40, 50, 62, 78, 98, 122, 153)
QUICK_BEAMS = Beams(_QUICK, 0, (10, 12, 14, 16, 19, 22, 25, 29, 34, 40, 46, 54, 62, 72))


def _add_proof(row: Beams | NarrowBeams) -> Beams | NarrowBeams:
    """Return `row` followed by a proof, whose share of the memory replaces any `memory_divisor`."""
    return replace(replace(row, memory_divisor=1) if isinstance(row, Beams) else row, proof_nodes=50)


SCHEDULES = {
    "long": Schedule(
        start=(
            QUICK_BEAMS,
            Beams(_HARD_MIDDLE, 14, _MIDDLE_WIDTHS),
            # At these widths, several beams that share penalties win more than one of the same total time.
            Beams(_HARD, 21, (150, 180, 216, 259, 311, 373, 447)),
            Beams(_HARD, 28, (550, 660, 792, 950, 1140)),
            # If more width failed, the heuristic may be misleading, so try different weights.
            *(NarrowBeams(first_salt, 8) for first_salt in (4, 12, 20, 28)),
            Beams(_HARD, 33, (7500,), is_tapering=True),
            Beams(_HARD_PERTURBED, 34, (750,) * 8, memory_divisor=2),
            Beams(_HARD, 42, (18750,), is_tapering=True),
            Beams(_HARD_PERTURBED, 43, (1875,) * 8, memory_divisor=2),
        ),
        loop=(
            Beams(_HARD, 51, (46875,), is_tapering=True, odd_round_flags=DEFAULT_FLAGS),
            Beams(_HARD_PERTURBED, 52, (4687,) * 8, memory_divisor=2),
        ),
    ),
    # Two packs, late in a game. The fewer rows are left, the more positions are lost or need a rare move.
    # A node of a proof takes about four times as long as one of a beam without lookahead.
    "several rows": Schedule(
        start=(
            Beams(_QUICK, 0, (10, 12, 14)),
            Beams(_PLAYED_FAST, 3, _PLAYED_WIDTHS, proof_nodes=5),
        ),
        loop=(
            Beams(_PLAYED, 13, (75, 95, 120, 150)),
            Beams(_PLAYED_FAST_PERTURBED, 17, (100, 120, 140, 170), DEFAULT_FLAGS),
            Beams(_HARD_PERTURBED, 21, (180, 220)),
            Beams(_THOROUGH, 23, (100, 120), DEFAULT_FLAGS, 20),
        ),
    ),
    "one row": Schedule(
        start=(
            Beams(_QUICK, 0, (10, 12, 14), proof_nodes=40),
            Beams(_PLAYED_FAST, 3, (*_PLAYED_WIDTHS, 126, 158), proof_nodes=40),
        ),
        loop=(
            Beams(_PLAYED_PERTURBED, 15, (60, 72, 86), DEFAULT_FLAGS, 50),
            Beams(_PLAYED_FAST_PERTURBED, 18, (140, 170, 210, 250), proof_nodes=40),
            Beams(_THOROUGH, 22, (80, 100, 120), DEFAULT_FLAGS, 120),
        ),
        # Pooling before the deal can be slower than dealing on each real position, or much faster.
        proofs=(
            ProofPlan(25),
            ProofPlan(75, ALL_PRUNING & ~POOLED_WITH_STOCK, Beams(_PLAYED_FAST, 1, (20,), DEFAULT_FLAGS)),
        ),
    ),
    "no row": Schedule(
        start=(
            Beams(_QUICK, 0, (10, 12), proof_nodes=60),
            Beams(_ENDGAME, 2, _PLAYED_WIDTHS[:6], DEFAULT_FLAGS, 140),
            Beams(_ENDGAME, 8, _PLAYED_WIDTHS[6:], DEFAULT_FLAGS, 60),
        ),
        loop=(
            Beams(_ENDGAME_PERTURBED, 12, (40, 50, 60), SHIFTS, 80),
            Beams(_THOROUGH, 15, (50, 60, 70), DEFAULT_FLAGS, 100),
            Beams(_ENDGAME, 18, (100, 125, 150), DEFAULT_FLAGS, 50),
        ),
        proofs=(ProofPlan(probe=Beams(_ENDGAME, 1, (20,), DEFAULT_FLAGS)),),
    ),
    # With face-down or stock cards, a hard short game needs every move type.
    "short": Schedule(
        start=(
            NarrowBeams(0, 4, 50),
            NarrowBeams(4, 4, 50),
            Beams(_WIDE_MIDDLE, 8, _MIDDLE_WIDTHS, DEFAULT_FLAGS, 50),
        ),
        loop=(Beams(_WIDE, 15, (1200,), DEFAULT_FLAGS, 50, is_tapering=True),),
    ),
    "open": Schedule(
        start=(
            Beams(_OPEN, 0, (3, 5, 8, 13), proof_nodes=10),
            # About one deal in 300 needs a move that is not lean.
            Beams(_OPEN, 4, (13, 18, 25, 35, 50), DEFAULT_FLAGS, 15),
            Beams(_OPEN_PERTURBED, 9, (50, 65, 80, 110, 150), DEFAULT_FLAGS, 50),
            Beams(_WIDE_MIDDLE, 8, _MIDDLE_WIDTHS, DEFAULT_FLAGS, 50),
            Beams(_WIDE, 15, (1200,), proof_nodes=50, is_tapering=True),
            Beams(_WIDE, 16, (3000,), proof_nodes=50, is_tapering=True),
        ),
        loop=(Beams(_WIDE, 17, (7500,), proof_nodes=50, is_tapering=True, odd_round_flags=DEFAULT_FLAGS),),
    ),
    "narrow": Schedule(start=(NarrowBeams(0, 4),), loop=(NarrowBeams(4, 8),)),  # for the expert
}
# With fewer columns than Spider many long games are lost, and lean beams never report exhaustion.
SCHEDULES["long with proofs"] = Schedule(
    start=tuple(map(_add_proof, SCHEDULES["long"].start)), loop=tuple(map(_add_proof, SCHEDULES["long"].loop))
)


def select_schedule(position: Position) -> str:
    """Return the key in `SCHEDULES` for `position`."""
    has_two_packs = len(position.pack) > _RUNS_PER_PACK
    if has_two_packs and len(position.stock) > _MAX_STOCK_TO_PROVE:
        return "long" if len(position.columns) == MAX_COLUMNS else "long with proofs"
    if not position.stock and not any(position.down):
        return "open"
    if not has_two_packs:
        return "short"
    if len(position.stock) > len(position.columns):
        return "several rows"
    return "one row" if position.stock else "no row"


def iter_attempts(position: Position, memory: int) -> Iterator[Attempt]:
    """Yield the beam attempts for `position`, interleaved with its proofs."""
    schedule_name = select_schedule(position)
    proofs: dict[ProofPlan, ProofAttempt] = {}
    beam_memory = compute_beam_memory(position, memory)
    for index, (attempt, proof_nodes) in enumerate(_iter_steps(schedule_name, position.suits, beam_memory)):
        yield attempt
        if index == 0:
            yield ReachabilityAttempt(position)
        for plan in SCHEDULES[schedule_name].proofs if proof_nodes else ():
            proofs[plan] = ProofAttempt(
                (memory - beam_memory) * plan.percent // 100,
                proof_nodes * plan.percent // 100,
                plan.pruning,
                proofs.get(plan),
                next(plan.probe.iter_plans(position.suits, beam_memory)) if plan.probe else None,
            )
            yield proofs[plan]


def iter_beam_attempts(position: Position, memory: int) -> Iterator[BeamAttempt]:
    """Yield a few narrow beams, which win most positions, and then wider ones up to the `memory` limit."""
    return (attempt for attempt, _ in _iter_steps(select_schedule(position), position.suits, memory))


def iter_narrow_attempts(memory: int) -> Iterator[BeamAttempt]:
    """Yield the attempts of the `narrow` schedule, whose weights are the same for every suit count."""
    return (attempt for attempt, _ in _iter_steps("narrow", 4, memory))


def compute_beam_memory(position: Position, memory: int) -> int:
    """Return the bytes of `memory` for the beams of `iter_attempts`. Its proofs use the rest."""
    return memory * SCHEDULES[select_schedule(position)].beam_memory_percent // 100


def compute_max_width(memory: int, is_tapering: bool = False) -> int:
    """Return the largest width of a beam that fits in `memory` bytes."""
    return max(EXHAUSTION_WIDTH, memory // get_bytes_per_width(is_tapering))


def _iter_steps(schedule_name: str, suit_count: int, memory: int) -> Iterator[tuple[BeamAttempt, int]]:
    return (_build_step(schedule_name, index, suit_count, memory) for index in count())


@lru_cache(maxsize=256)
def _build_step(schedule_name: str, index: int, suit_count: int, memory: int) -> tuple[BeamAttempt, int]:
    """Return the attempt at `index` of a schedule, and the node count of the proof that follows it."""
    schedule = SCHEDULES[schedule_name]
    if index < len(schedule.start):
        row = schedule.start[index]
    else:
        round_index, loop_index = divmod(index - len(schedule.start), len(schedule.loop))
        row = schedule.loop[loop_index].advance(round_index, sum(row.beam_count for row in schedule.loop))
    plans = tuple(row.iter_plans(suit_count, memory))
    return BeamAttempt(plans), row.proof_nodes * plans[-1].width
