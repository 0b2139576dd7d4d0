"""Measure the fraction of winnable Simple Simon deals."""

from experiments.support.doc_values import DocValues, format_verdicts, read_rows
from experiments.support.harness import Harness, build_rates_table, experiment_command


@experiment_command
def main(harness: Harness) -> None:
    solved = harness.solve_cached("simple-simon", 100_000)
    harness.save_table("simple_simon_rate", build_rates_table([solved]), seeds=f"0-{len(solved) - 1}")


def iter_doc_values() -> DocValues:
    yield "verdicts", format_verdicts(read_rows("simple_simon_rate")[0])
