"""Conversion of a tableau that is written row by row into columns."""

import re
from collections.abc import Sequence

from solver.core.parsing.card_parser import GAP, ParsedCard
from solver.core.parsing.parsed_deal import ParsedDeal
from solver.core.parsing.tokenizer import ParsedLine
from solver.games.spider.rules.deals import Layout

ColumnIndexes = Sequence[int]

_NO_CARD = (GAP, False)
_CELL_SEPARATOR = re.compile(r"[\t,;|]")
_WHITESPACE = re.compile(r"\s+")


def convert_rows_to_columns(parsed: ParsedDeal, layout: Layout) -> list[list[ParsedCard]]:
    """Return the columns of the `rows` section. Raise `InputError` if a card's column is ambiguous."""
    lines = [line for line in parsed.sections["rows"] if line.cards]
    column_count = len(layout.heights)
    columns: list[list[ParsedCard]] = [[] for _ in range(column_count)]
    for depth, (line, indexes) in enumerate(zip(lines, _assign_columns(lines, layout), strict=True)):
        if len(line.cards) > column_count:
            raise parsed.create_error(f"a row has at most {column_count} cards, not {len(line.cards)}", line)
        if indexes is None:
            cause = f"this row has {len(line.cards)} of {column_count} places"
            raise parsed.create_error(
                f"{cause}; write -- for each column with no card in it, as in '5D -- 6D'", line
            )
        for column, parsed_card in zip(indexes, line.cards, strict=True):
            if parsed_card != _NO_CARD:
                if len(columns[column]) < depth:
                    cause = f"column {column + 1} has a gap before this row"
                    raise parsed.create_error(
                        f"{cause}; -- is no card at all, so write ?? for a face-down one", line
                    )
                columns[column].append(parsed_card)
    return columns


def _assign_columns(lines: list[ParsedLine], layout: Layout) -> Sequence[ColumnIndexes | None]:
    """Return the column index of each card in each line, or None for an ambiguous line."""
    column_count, initial_rows = len(layout.heights), layout.rows
    has_initial_shape = [len(line.cards) for line in lines] == list(map(len, initial_rows))
    has_initial_shape &= all(_NO_CARD not in line.cards for line in lines)
    if not lines:
        return []
    first_line = lines[0]
    inferred = [
        _infer_columns_from_cells(line, first_line, column_count)
        or _infer_columns_from_alignment(line, lines, column_count)
        for line in lines
    ]
    # If no row shows a gap, the short rows may have been written with their gaps omitted.
    shows_gaps = any(
        _NO_CARD in line.cards
        or _count_empty_cells(line) > _count_empty_cells(first_line)
        or (indexes and indexes[-1] >= len(indexes))
        for line, indexes in zip(lines, inferred, strict=True)
    )
    if has_initial_shape and not (shows_gaps and all(inferred)):
        is_ambiguous = (
            initial_rows[-1][0] == 0
            and not inferred[-1]
            and (shows_gaps or _has_wide_spacing(lines[-1], first_line))
        )
        return [*initial_rows[:-1], None] if is_ambiguous else initial_rows
    is_laid_out = shows_gaps or "\t" in first_line.text
    return [
        range(column_count) if len(line.cards) == column_count else indexes if is_laid_out else None
        for line, indexes in zip(lines, inferred, strict=True)
    ]


def _count_empty_cells(line: ParsedLine) -> int:
    return sum(not cell.strip() for cell in _CELL_SEPARATOR.split(line.text))


def _infer_columns_from_cells(
    line: ParsedLine, first_line: ParsedLine, column_count: int
) -> ColumnIndexes | None:
    """Return the column indexes given by cell separators such as tabs or commas, or None.

    `first_line` must have a nonempty cell for every column.
    """
    cells, reference_cells = (_CELL_SEPARATOR.split(row.text) for row in (line, first_line))
    margin = next(index for index, cell in enumerate(reference_cells) if cell.strip())
    if sum(bool(cell.strip()) for cell in reference_cells[margin : margin + column_count]) < column_count:
        return None
    indexes = [index for index, cell in enumerate(cells[margin : margin + column_count]) if cell.strip()]
    return indexes if len(indexes) == len(line.cards) else None


def _infer_columns_from_alignment(
    line: ParsedLine, lines: list[ParsedLine], column_count: int
) -> ColumnIndexes | None:
    """Return the column indexes given by horizontal alignment, or None. All full rows must be aligned."""
    reference_spans = _list_token_spans(lines[0])

    def find_aligned_columns(row: ParsedLine) -> list[int]:
        return [
            column
            for start, end in _list_token_spans(row)
            for column, (left, right) in enumerate(reference_spans)
            if (start - left) * (end - right) <= 0  # One span contains the other.
        ]

    if any(
        find_aligned_columns(row) != list(range(column_count))
        for row in lines
        if len(row.cards) == column_count or row is lines[0]
    ):
        return None
    indexes = find_aligned_columns(line)
    return (
        indexes
        if len(set(indexes)) == len(indexes) == len(line.cards) == len(_list_token_spans(line))
        else None
    )


def _list_token_spans(line: ParsedLine) -> list[tuple[int, int]]:
    return [token.span() for token in re.finditer(r"\S+", line.text.expandtabs())]


def _has_wide_spacing(line: ParsedLine, first_line: ParsedLine) -> bool:
    """Return whether the spacing in `line` suggests that it skips columns, relative to `first_line`."""
    max_spacing, reference_spacing = (
        max(map(len, _WHITESPACE.findall(f" {row.text.rstrip()}"))) for row in (line, first_line)
    )
    return max_spacing > reference_spacing + 2
