"""The rules that a Pyramid move can violate, as message templates."""

from solver.core.messages import MessageTemplate

ALREADY_WON = MessageTemplate("the game is already won")
ALREADY_CLEARED = MessageTemplate("the game is over: the pyramid is cleared")
EMPTY_STOCK = MessageTemplate("the stock is empty")
STOCK_NOT_EMPTY = MessageTemplate("the stock is not empty")
EMPTY_WASTE = MessageTemplate("the waste is empty")
NO_PASS_LEFT = MessageTemplate("no pass is left: this is pass {pass_number} of {pass_count}")
NOT_STUCK = MessageTemplate(
    "drawing is when-stuck, and {move:move} can be played",
    web="drawing must wait until you are stuck, and a move is left",
)
NOT_A_KING = MessageTemplate("only a king leaves alone, and {card:card} is not one")
WRONG_TOTAL = MessageTemplate("{card:card} and {partner:card} make {total}, not 13")
COVERED_ONCE = MessageTemplate("{card:card} is covered by {covers[0]:card}")
COVERED_TWICE = MessageTemplate("{card:card} is covered by {covers[0]:card} and {covers[1]:card}")
NOT_WASTE_TOP = MessageTemplate("{card:card} is not the waste's top card")
NOT_STOCK_TOP = MessageTemplate("{card:card} is not the stock's top card")
NOT_DRAWN = MessageTemplate(
    "{card:card} is in the stock, and with waste-only it must be drawn first",
    web="{card:card} is in the stock, and it must be drawn first",
)
ALREADY_REMOVED = MessageTemplate("{card:card} has already left")
NOT_IN_VIEW = MessageTemplate("{card:card} is not in view")
