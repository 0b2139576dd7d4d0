"""Solve a million four-suit deals, and retry the unknown ones with a larger budget."""

from experiments.support.doc_values import DocValues, format_cells, read_rows
from experiments.support.harness import Harness, build_rates_table, experiment_command
from solver.analysis.rates import rate_of

DEAL_COUNT, RETRY_BUDGET = 1_000_000, 100_000_000


@experiment_command
def main(harness: Harness) -> None:
    first_run = harness.solve_cached("spider", DEAL_COUNT)
    seeds = f"0-{len(first_run) - 1}"
    harness.save_table("spider_million", build_rates_table([first_run]), seeds=seeds)
    not_won = first_run.loc[first_run["outcome"] != "won", ["seed", "outcome", "reason", "nodes"]]
    harness.save_table("spider_million.not_won", not_won, seeds=seeds)
    unknown = first_run["seed"][first_run["outcome"] == "unknown"].tolist()
    retry_run = harness.solve_cached("spider", unknown, budget=RETRY_BUDGET) if unknown else first_run.head(0)
    columns = ["seed", "outcome", "reason", "length", "nodes", "budget", "seconds", "version"]
    harness.save_table("spider_million.retried", retry_run[columns], seeds="see the column seed")


def iter_doc_values() -> DocValues:
    deal_count = read_rows("spider_million")[0].deals
    final_outcomes = {
        row.seed: row.outcome
        for part in ("not_won", "retried")
        for row in read_rows(f"spider_million.{part}")
    }
    unwinnable_seeds = [seed for seed, outcome in final_outcomes.items() if outcome == "unwinnable"]
    unknown_count = list(final_outcomes.values()).count("unknown")
    win_count = deal_count - len(unwinnable_seeds) - unknown_count
    win_rate, low, high = rate_of(win_count, deal_count, unknown_count)
    yield (
        "verdicts",
        format_cells(
            deal_count,
            len(unwinnable_seeds),
            unknown_count,
            f"{win_rate:.4%} ({100 * low:.4f}–{100 * high:.4f})",
        ),
    )
    yield "won", f"{win_count:,}"
    yield "lost", str(len(unwinnable_seeds))
    yield "unknown", str(unknown_count)
    yield "lost_seeds", " and ".join(map(str, unwinnable_seeds))
