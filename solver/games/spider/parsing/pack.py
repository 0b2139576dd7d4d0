"""Inference of the pack and the removed runs from a position's cards."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from solver.core.cards import SUITS, UNKNOWN
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.parsing.card_parser import explain_wrong_pack

RunSuits = tuple[int, ...]  # The suit of each run, sorted.
SUIT_COUNTS = (4, 2, 1)  # In order of preference, used if every card is known and several packs match.


@dataclass(frozen=True)
class PackConstraints:
    """The properties of the pack given by the text or the options. None means unspecified."""

    run_count: int
    suit_count: int | None = None
    suits: RunSuits | None = None
    gone: RunSuits | None = None
    gone_count: int | None = None


def infer_pack(cards: list[int], constraints: PackConstraints) -> tuple[RunSuits, RunSuits]:
    """Return the suits of the pack's runs and of the removed runs.

    Raise `InputError` if no pack matches, or if several match and some of `cards` are unknown.
    """
    counts = Counter(cards)
    unknown_count = counts.pop(UNKNOWN, 0)
    min_runs = [0, 0, 0, 0]
    for card, count in counts.items():
        if count > min_runs[card // 13]:
            min_runs[card // 13] = count
    gone_count, remainder = divmod(constraints.run_count * 13 - len(cards), 13)
    matches = [] if remainder else _list_matching_packs(constraints, tuple(min_runs), gone_count)
    if not matches:
        raise InputError(_describe_mismatch(counts, unknown_count, constraints))
    if unknown_count and len(matches) > 1:
        raise InputError(_describe_ambiguity(matches))
    return matches[0]


def _list_candidate_packs(constraints: PackConstraints, gone_count: int) -> list[tuple[RunSuits, RunSuits]]:
    """List the (pack, removed runs) pairs that satisfy `constraints` with `gone_count` runs removed."""
    packs = [
        tuple(sorted(suits * (constraints.run_count // count)))
        for count in SUIT_COUNTS
        for suits in combinations(range(4), count)
        if constraints.suit_count in (None, count) and constraints.suits in (None, suits)
    ]
    if gone_count < 0 or constraints.gone_count not in (None, gone_count):
        return []
    return [
        (pack, gone)
        for pack in packs
        for gone in sorted(set(combinations(pack, gone_count)))
        if constraints.gone in (None, gone)
    ]


@lru_cache(maxsize=1024)
def _list_matching_packs(
    constraints: PackConstraints, min_runs: tuple[int, ...], gone_count: int
) -> list[tuple[RunSuits, RunSuits]]:
    """List the candidate packs that have at least `min_runs[suit]` runs of each suit still in play."""
    return [
        (pack, gone)
        for pack, gone in _list_candidate_packs(constraints, gone_count)
        if all(pack.count(suit) - gone.count(suit) >= run_count for suit, run_count in enumerate(min_runs))
    ]


def _describe_ambiguity(matches: list[tuple[RunSuits, RunSuits]]) -> str:
    """Return the error message for several matching packs, with the setting that resolves it."""
    packs = sorted({tuple(sorted(set(pack))) for pack, _ in matches})
    if len(counts := sorted({len(suits) for suits in packs})) > 1:
        ambiguity = f"whether the pack has {' or '.join(map(str, counts))} suits"
        remedy = f"give --suits, or add a line such as 'suits: {counts[0]}'"
    elif len(packs) > 1:
        ambiguity, remedy = "the pack's suits", f"add a line such as 'suits: {_format_suits(packs[0])}'"
    else:
        ambiguity, remedy = (
            "which runs have left",
            f"add a line such as 'gone: {_format_suits(matches[0][1])}'",
        )
    return f"the known cards do not show {ambiguity}; {remedy}"


def _format_suits(suits: RunSuits) -> str:
    return " ".join(SUITS[suit] for suit in suits)


def _describe_mismatch(counts: Counter[int], unknown_count: int, constraints: PackConstraints) -> str:
    """Return the error message that compares the card `counts` with the closest candidate pack."""
    pack_size, card_count = constraints.run_count * 13, counts.total() + unknown_count
    min_gone_count = max(0, pack_size - card_count) // 13
    gone_counts = (
        (min_gone_count, min_gone_count + 1) if constraints.gone_count is None else (constraints.gone_count,)
    )
    candidates = [
        Counter(suit * 13 + rank for suit in (Counter(pack) - Counter(gone)).elements() for rank in range(13))
        for gone_count in gone_counts
        for pack, gone in _list_candidate_packs(constraints, gone_count)
    ]
    if not candidates:
        return "the pack does not hold all the runs that 'gone:' names"
    nearest = min(
        candidates, key=lambda cards: (counts - cards).total() + abs((cards - counts).total() - unknown_count)
    )
    surplus, missing = counts - nearest, Counter[int]() if unknown_count else nearest - counts
    seen_suit_count = len({card // 13 for card in counts})
    if (
        constraints.suit_count not in (None, seen_suit_count)
        and seen_suit_count in SUIT_COUNTS
        and surplus.total() > 8
    ):
        suits_text = format_count(seen_suit_count, "suit")
        return f"the cards are of {suits_text}, not of the {constraints.suit_count} asked for"
    causes = [explain_wrong_pack(counts, surplus, missing)] if surplus or missing else []
    if card_count != nearest.total():
        removed_count = (pack_size - nearest.total()) // 13
        qualifier = f" with {format_count(removed_count, 'run')} gone" if removed_count else ""
        causes.append(f"there are {card_count} cards, where a game{qualifier} has {nearest.total()}")
    return "; ".join(causes)
