"""Spider, Spiderette, Will o' the Wisp and Simple Simon."""

from typing import ClassVar

from solver.core.options import Option, OptionValues
from solver.core.shuffle import PYSOL_SEEDS, PYSOLFC_SEEDS, STANDARD_SEEDS
from solver.games.spider.expert import SpiderExpert
from solver.games.spider.family import SpiderFamily
from solver.games.spider.rules.deals import SPIDER, SPIDERETTE, Layout
from solver.games.spider.rules.layout_options import create_layout_options
from solver.games.spider.rules.referee import DEALING_RULES
from solver.games.spider.rules.variants import RULE_LABELS, WILL_O_THE_WISP

_COMMON_OPTIONS = (
    Option("suits", "How many suits the pack has.", 4, choices=(1, 2, 4)),
    Option("dealing", "When a row may be dealt from the stock.", "standard", choices=DEALING_RULES),
)


class Spider(SpiderFamily):
    name = "spider"
    layout = SPIDER
    rule_labels = RULE_LABELS
    rule_options = (*_COMMON_OPTIONS, *create_layout_options(layout))
    numberings = {"standard": STANDARD_SEEDS, "pysol": PYSOL_SEEDS, "pysolfc": PYSOLFC_SEEDS}
    grade_limits: ClassVar = {4: (0.65, 0.77), 2: (0.61, 0.67), 1: (0.47, 0.58)}  # By suit count.

    expert: SpiderExpert

    def __init__(self, rules: OptionValues | None = None) -> None:
        super().__init__(rules)
        self.expert = SpiderExpert(self, self.layout, self.grade_limits[self.rules["suits"]])


class Spiderette(Spider):
    name = "spiderette"
    layout = SPIDERETTE
    rule_options = (*_COMMON_OPTIONS, *create_layout_options(layout))
    default_budget = 3_000_000  # Most deals that reach it need a proof, and few of those terminate.
    numberings = {"standard": STANDARD_SEEDS}
    grade_limits: ClassVar = {4: (0.68, 0.83), 2: (0.62, 0.82), 1: (0.51, 0.64)}


class WillOTheWisp(Spiderette):
    name = "will-o-the-wisp"
    layout = WILL_O_THE_WISP
    rule_options = (*_COMMON_OPTIONS, *create_layout_options(layout))
    grade_limits: ClassVar = {4: (0.58, 0.76), 2: (0.53, 0.7), 1: (0.42, 0.57)}

    @property
    def title(self) -> str:
        return "Will o' the Wisp"


class SimpleSimon(SpiderFamily):
    name = "simple-simon"
    layout = Layout(
        heights=(8, 8, 8, 7, 6, 5, 4, 3, 2, 1),
        run_count=4,
        is_open=True,
        pysol_order=tuple(column for width in (9, 8, 7, 6, 5, 4, 3, 10) for column in range(width)),
    )
    numberings = {"standard": STANDARD_SEEDS, "pysolfc": PYSOLFC_SEEDS}
    move_examples = ("3-7", "3-7x4")
