"""Plain-English labels of rule options, for the web pages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self


class RuleLabels(NamedTuple):
    """The display text of one rule option."""

    label: str  # of the form field
    describe_value: Callable[[Any], str]  # returns a self-contained phrase, such as "3 passes"
    choices: Sequence[Any] = ()  # the values that a form lists; if empty, the field is numeric

    @classmethod
    def from_phrases(cls, label: str, phrases: Mapping[Any, str]) -> Self:
        """Create the labels of an option whose choices are the keys of `phrases`."""
        return cls(label, phrases.__getitem__, tuple(phrases))


class RuleRelaxation(NamedTuple):
    """A more permissive rule that a user's app may have, under which `unwinnable` may not hold."""

    current_rule: str  # such as "with one pass"
    common_practice: str  # such as "many apps allow three"
    option: str  # the option that relaxes the rule when it is set to `value`
    value: int | str
