"""Rule variants: a further layout, the options' labels, and the dealing rule that many apps use."""

from solver.core.formatting import format_count
from solver.core.rule_labels import RuleLabels, RuleRelaxation
from solver.games.spider.rules.deals import Layout
from solver.games.spider.rules.layout_options import PACK_COUNTS

WILL_O_THE_WISP = Layout((3,) * 7, 4)

_DEALING_LABELS = {
    "standard": "no deal onto an empty column",
    "relaxed": "a deal at any time",
    "when-stuck": "a deal only when stuck",
}
RULE_LABELS = {
    "suits": RuleLabels.from_phrases("Suits", {1: "1 suit", 2: "2 suits", 4: "4 suits"}),
    "dealing": RuleLabels.from_phrases("Dealing", _DEALING_LABELS),
    "layout": RuleLabels("Columns × cards", "the layout {}".format),
    "packs": RuleLabels("Packs", lambda count: format_count(count, "pack"), PACK_COUNTS),
    "face-up": RuleLabels.from_phrases(
        "Cards in the columns", {False: "only top cards face up", True: "columns face up"}
    ),
}


def get_dealing_relaxation(dealing: str) -> RuleRelaxation | None:
    if dealing == "relaxed":
        return None
    current_rule = f"with {_DEALING_LABELS[dealing]}"
    return RuleRelaxation(current_rule, "many apps allow a deal at any time", "dealing", "relaxed")
