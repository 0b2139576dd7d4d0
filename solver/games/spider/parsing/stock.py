"""Parsing of the stock's order, and validation of its size."""

from solver.core.formatting import format_count
from solver.core.parsing.card_parser import GAP, ParsedCard, remove_separator_dashes
from solver.core.parsing.parsed_deal import ParsedDeal
from solver.games.spider.rules.deals import Layout

STOCK_BY_COLUMN = "stock by column"


def list_stock_sizes(layout: Layout) -> tuple[int, ...]:
    """Return the valid stock sizes, indexed by the number of remaining deals."""
    return (0, *reversed(range(layout.stock_size, 0, -len(layout.heights))))


def has_stock(parsed: ParsedDeal) -> bool:
    return "stock" in parsed.sections or STOCK_BY_COLUMN in parsed.sections


def get_stock_lines(parsed: ParsedDeal) -> list[list[ParsedCard]]:
    """Return the cards of each nonempty line of the stock section."""
    if "stock" in parsed.sections and STOCK_BY_COLUMN in parsed.sections:
        raise parsed.create_error("the stock is given twice", STOCK_BY_COLUMN)
    lines = parsed.sections.get(STOCK_BY_COLUMN) or parsed.sections.get("stock", [])
    return [line.cards for line in lines if line.cards not in ([], [(GAP, False)])]


def flatten_stock(parsed: ParsedDeal, lines: list[list[ParsedCard]], column_count: int) -> list[ParsedCard]:
    """Return the cards of `lines` in dealing order. Raise `InputError` if the order is ambiguous."""
    lines = list(map(remove_separator_dashes, lines))
    stock = [parsed_card for line in lines for parsed_card in line]
    fits_columns = len(lines) == column_count and all(
        len(line) == len(stock[column::column_count]) for column, line in enumerate(lines)
    )
    if STOCK_BY_COLUMN in parsed.sections:
        if not fits_columns:
            raise parsed.create_error(
                "write a line for each column, with the card of each deal", STOCK_BY_COLUMN
            )
        return [lines[index % column_count][index // column_count] for index in range(len(stock))]
    if fits_columns and len(stock) > column_count and len(set(stock)) > 1:
        raise parsed.create_error(
            f"the stock has {column_count} lines, which may be one for each column; if so, "
            f"put '{STOCK_BY_COLUMN}:' above them, and if not, put the stock on one line in the order in "
            "which it is dealt",
            "stock",
        )
    return stock


def validate_hidden_stock(
    parsed: ParsedDeal, stock_size: int, tableau_size: int, valid_sizes: tuple[int, ...], pack_size: int
) -> None:
    """Raise `InputError` if `stock_size` is inconsistent with `tableau_size` and another size is not."""
    matching_sizes = [
        size for size in valid_sizes if size + tableau_size <= pack_size and (size + tableau_size) % 13 == 0
    ]
    if matching_sizes and stock_size not in matching_sizes:
        deals_text = format_count(valid_sizes.index(matching_sizes[0]), "deal")
        raise parsed.create_error(
            f"with {tableau_size} cards on the table, the stock should hold {deals_text} "
            f"({matching_sizes[0]} cards), not {stock_size} cards; or else a column is miscounted",
            "stock",
        )
