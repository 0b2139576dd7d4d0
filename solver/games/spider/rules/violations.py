"""The rules that a Spider move can violate, as message templates. Columns count from 1."""

from solver.core.messages import MessageTemplate

NO_SUCH_COLUMN = MessageTemplate("the columns are 1 to {column_count}")
SAME_COLUMN = MessageTemplate("cards must go to another column")
EMPTY_COLUMN = MessageTemplate("column {column} is empty")
NO_CARDS = MessageTemplate("a move takes at least one card")
TOO_FEW_FACE_UP = MessageTemplate("column {column} has only {face_up_count} face up")
UNKNOWN_TOP_CARD = MessageTemplate("the top card of column {column} is not known")
NOT_A_RUN = MessageTemplate("the top {card_count} cards of column {column} are not a run in one suit")
WRONG_RANK = MessageTemplate("{card:card} cannot go on {target_card:card}, which is not one rank higher")
EMPTY_STOCK = MessageTemplate("the stock is empty")
NOT_STUCK = MessageTemplate(
    "dealing is when-stuck, and {move:move} can be played",
    web="dealing must wait until you are stuck, and a move is left",
)
