"""Parsing of seeds from an option's text, a list in a file, or a table's column."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from os.path import expanduser
from unicodedata import normalize

from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.log import log_warning
from solver.core.parsing.files import SkippedLines, format_source_name, prefix_errors, quote_text, read_lines
from solver.core.parsing.number_lists import reject_ambiguous_list, strip_thousands_separators

CLASSIC_GAMES = 32_000  # below this, PySolFC deals as Windows does, and shows its numbers as #ms123

_SEED_RANGE = re.compile(r"(#?ms|#)?([0-9][0-9_]{0,40})(?:-([0-9][0-9_]{0,40}))?", re.I)
_INTEGRAL_FLOAT = re.compile(r"^([0-9]{1,15})\.0$")  # pandas writes an integer column with nulls as floats
_EXPONENT = re.compile(r"[0-9][0-9.,]*e\+?[0-9]+", re.I)
_DASH = re.compile(r"(?<!\s)\s*+[-\u2013]\s*+")
_COMMENT = re.compile(r"#(?!(?:ms)?[0-9])", re.I)
_TOKEN = re.compile(r"""[^\s,;|"'\[\]]+""")
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|mean|average)\W*", re.I)
_QUOTED = re.compile(r'"([0-9][0-9, ]*+)"')  # one cell, and so one number
_HEADINGS = ("seed", "seeds")
_HEADING_LOOKAHEAD_LINES = 100  # a table's heading must be within this many lines


@dataclass
class SeedList:
    """Seed ranges, and the numberings that their source implies."""

    ranges: list[range] = field(default_factory=list)  # in input order
    numberings: set[str] = field(default_factory=set)

    def add_list(self, text: str) -> None:
        """Add each seed or range in `text`, such as `1,5,10-20`."""
        text = _DASH.sub("-", text).strip()
        if not text.startswith("["):  # a Python or JSON list has no thousands separators
            reject_ambiguous_list(text, SeedList().add_list)
        for token in _TOKEN.findall(text):
            self.add_token(token)

    def add_token(self, token: str) -> None:
        """Add one seed or range, such as `7`, `0-99` or PySolFC's `#ms1748`."""
        match = _SEED_RANGE.fullmatch(_INTEGRAL_FLOAT.sub(r"\1", token))
        if not match and _EXPONENT.fullmatch(token):
            raise InputError(
                f"{quote_text(token)} may be rounded, as spreadsheets do; write every digit of a seed"
            )
        if not match:
            raise InputError(
                f"{quote_text(token)} is not a seed or a range; write 7, or 0-9999, or 1,5,10-20"
            )
        first, last = (int(number.replace("_", "")) for number in (match[2], match[3] or match[2]))
        if first > last:
            raise InputError(f"{token} runs backwards; write {last}-{first}")
        if match[1] not in (None, "#") and last >= CLASSIC_GAMES:
            raise InputError(
                f"from ms{CLASSIC_GAMES} up, PySolFC's ms games have a shuffle that no --numbering gives; "
                f"type the cards of {token} for --deal"
            )
        if match[1]:
            self.numberings.add("pysolfc")
        self.ranges.append(range(first, last + 1))


def parse_seed_list(text: str) -> SeedList:
    """Parse the value of `--seeds`, such as `1,5,10-20`."""
    seeds = SeedList()
    with prefix_errors("--seeds"):
        seeds.add_list(text)
    return seeds


def read_seed_file(path: str) -> SeedList:
    """Read a list of seeds, or a table with a `seed` column, from `path` (`-` is standard input)."""
    name, texts = format_source_name(path), read_lines(path if path == "-" else expanduser(path))
    lines = ("" if text.startswith("```") else normalize("NFKC", text) for text in texts)  # Markdown fences
    first_lines = list(islice(lines, _HEADING_LOOKAHEAD_LINES))
    seeds, skipped = SeedList(), SkippedLines("comment")
    heading_index, delimiter = _find_heading(first_lines)
    for number, title in enumerate(first_lines[:heading_index], 1):
        if tokens := _TOKEN.findall(title):
            if all(map(_SEED_RANGE.fullmatch, tokens)):
                raise InputError(f"{name}, line {number}: seeds must come after the heading 'seed'")
            skipped.add(number, title)
    rest = enumerate(chain(first_lines[heading_index:], lines), heading_index + 1)
    if delimiter:
        _read_table(seeds, rest, delimiter, name, skipped)
    else:
        _read_list(seeds, rest, name, skipped)
    skipped.report()
    return seeds


def _find_heading(lines: list[str]) -> tuple[int, str]:
    """Return the line index of the heading `seed` and its delimiter, which is "" for a single column."""
    heading = 0, ""
    for heading_index, line in enumerate(lines):
        if "seed" in line[:10_000].lower() and not line.startswith("# "):
            delimiter = next((delimiter for delimiter in "\t;,|" if delimiter in line), " ")
            names = [name.lower() for name in next(_parse_rows([line[:10_000]], delimiter, is_strict=False))]
            if "seed" in names or ("seeds" in names and (delimiter != " " or len(names) == 1)):
                heading = heading_index, delimiter if len(names) > 1 else ""
        elif heading != (0, "") and any(map(_SEED_RANGE.fullmatch, _TOKEN.findall(line[:10_000]))):
            break  # if several lines contain `seed`, the heading is the last before the seeds
    return heading


def _read_list(seeds: SeedList, lines: Iterator[tuple[int, str]], name: str, skipped: SkippedLines) -> None:
    """Add the seeds on `lines` to `seeds`; raise `InputError` if they look like a table with no heading."""
    widths, has_index, has_heading = list[int](), False, False
    for number, line in lines:
        text, *comment = _COMMENT.split(line, 1)
        if comment:
            skipped.add(number, line[len(text) :])
        if (is_heading := text.strip(' \t":').lower() in _HEADINGS) or not _TOKEN.search(text):
            has_heading |= is_heading
            continue
        if not (widths or has_heading) and not _SEED_RANGE.match(_TOKEN.findall(text)[0]):
            raise InputError(
                f"{name}, line {number}: {quote_text(text.strip())} is not a seed; "
                "a comment begins with #, and a table needs a column headed 'seed'"
            )
        previous_count = len(seeds.ranges)
        with prefix_errors(f"{name}, line {number}"):
            seeds.add_list(_QUOTED.sub(lambda cell: strip_thousands_separators(cell[1]) + ", ", text))
        has_index |= not widths and text.rstrip() in (",0", ";0", "\t0")  # pandas' heading of a bare series
        widths.append(len(seeds.ranges) - previous_count)
    # A wrapped list is ascending, unlike the cells of a table.
    is_table = len(widths) > 1 and len(set(widths)) == 1 < widths[0]
    if has_index or (is_table and any(a.start >= b.start for a, b in pairwise(seeds.ranges))):
        raise InputError(
            f"{name} has {widths[-1]} columns; head the right one with 'seed', or put one seed on each line"
        )


def _read_table(
    seeds: SeedList, lines: Iterator[tuple[int, str]], delimiter: str, name: str, skipped: SkippedLines
) -> None:
    """Add the `seed` column of the table on `lines`, whose first line is its heading, to `seeds`."""
    number = 0

    def iter_data_lines() -> Iterator[str]:
        nonlocal number
        for number, line in lines:
            if line.startswith("# "):
                skipped.add(number, line)
            else:
                yield line

    rows = _parse_rows(iter_data_lines(), delimiter)
    try:
        heading = [cell.lower() for cell in next(rows)]
        column = heading.index("seed" if "seed" in heading else "seeds")
        if delimiter == " ":  # the heading may really be a title
            log_warning(
                f"Note: read {name} as a table with the columns {quote_text(', '.join(heading), 60)}."
            )
        for cells in rows:
            if any(cells) and [cell.lower() for cell in cells] != heading:
                with prefix_errors(f"{name}, line {number}"):
                    _add_row(seeds, cells, heading, column, delimiter)
    except csv.Error as error:
        raise InputError(f"{name}, line {number}: not a table that can be read: {error}") from None


def _add_row(seeds: SeedList, cells: list[str], heading: list[str], column: int, delimiter: str) -> None:
    """Add the seed at index `column` of a table row to `seeds`, with the row's numbering if it has one."""
    if any(cells[len(heading) :]) or len(cells) <= column or (len(cells) < len(heading) and column):
        raise InputError(
            f"it has {format_count(len(cells), 'cell')} under a heading of {len(heading)}, "
            "so its seed is ambiguous"
        )
    if _TOTAL.fullmatch(cells[0]):
        raise InputError(f"{quote_text(cells[0])} marks a row that is no deal; take it out")
    seeds.add_token(_DASH.sub("-", strip_thousands_separators(cells[column])))
    if numbering := dict(zip(heading, cells, strict=False)).get("numbering"):
        seeds.numberings.add(numbering)


def _parse_rows(
    lines: Iterator[str] | list[str], delimiter: str, is_strict: bool = True
) -> Iterator[list[str]]:
    """Yield each row's stripped cells. Unless `is_strict`, an unclosed quote consumes the later rows."""
    texts = (line.strip() if delimiter == " " else f"{line.rstrip(' ')}\n" for line in lines)
    rows = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=is_strict)
    return ([cell.strip() for cell in row] for row in rows)
