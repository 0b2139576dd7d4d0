"""Count the winnable deals among the 32,000 numbered four-suit deals."""

import solver
from experiments.support.doc_values import DocValues, read_rows
from experiments.support.harness import Harness, experiment_command


@experiment_command
def main(harness: Harness) -> None:
    solved = harness.solve_cached("spider", range(1, 32_001), numbering="pysol")
    harness.save_table("spider_numbered", solver.report(solved), seeds=f"1-{len(solved)}")


def iter_doc_values() -> DocValues:
    yield "won", f"{read_rows('spider_numbered')[0].won:,}"
