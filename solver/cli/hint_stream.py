"""`solve hint --stream`: the JSON Lines protocol, with exactly one response for each request line."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

import msgspec

from solver.board import Board
from solver.core.errors import InputError, SolverError
from solver.core.game import Game
from solver.core.parsing.diagnostics import DealError, LineError
from solver.core.parsing.json_deals import MAX_DEPTH
from solver.storage.deals import select_single_deal

MAX_REQUEST_BYTES = 1_000_000

type HintFunction = Callable[[Board], Mapping[str, Any]]


class _Envelope(msgspec.Struct):
    """The part of a request that its response repeats, even if the deal is invalid."""

    id: Any = msgspec.UNSET


def iter_responses(
    stream: IO[bytes], game: Game[Any], compute_hint: HintFunction
) -> Iterator[dict[str, Any]]:
    """Yield the hint or the error for each line of `stream`, before reading the next line."""
    while line := stream.readline(MAX_REQUEST_BYTES + 1):
        if len(line.removesuffix(b"\n")) <= MAX_REQUEST_BYTES:
            yield _build_response(line.removeprefix(BOM_UTF8), game, compute_hint)
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(MAX_REQUEST_BYTES)
        yield {"error": f"the line is longer than the limit of {MAX_REQUEST_BYTES:,} bytes"}


def _build_response(line: bytes, game: Game[Any], compute_hint: HintFunction) -> dict[str, Any]:
    """Return the hint or the error for the JSON request `line`, with the request's `id` if it has one."""
    id_field: dict[str, Any] = {}
    try:
        id_field = _parse_id_field(line)
        return {**id_field, **compute_hint(_parse_board(line, game))}
    except UnicodeDecodeError as error:
        cause = f"the line is not UTF-8: {error.reason}"
    except (DealError, LineError) as error:
        cause = str(error.message)  # Its location would always be "deal 1, line 1".
    except (SolverError, MemoryError) as error:
        cause = str(error) or "out of memory"
    return {**id_field, "error": cause}


def _parse_id_field(line: bytes) -> dict[str, Any]:
    """Return `{"id": ...}`, or `{}` if `line` has no id. Raise `InputError` unless it is a JSON object."""
    try:
        return dict(msgspec.to_builtins(msgspec.json.decode(line, type=_Envelope)))
    except msgspec.DecodeError as error:
        line.decode()  # In another encoding, the syntax error is only a symptom.
        raise InputError(f"expected one JSON object on the line: {error}") from None
    except RecursionError:
        raise InputError(f"the JSON is nested too deep; the limit is {MAX_DEPTH} levels") from None


def _parse_board(line: bytes, game: Game[Any]) -> Board:
    """Parse the JSON deal `line`, and play its moves."""
    # JSON strings may contain these two characters, which the deal parser treats as line breaks.
    text = line.decode().replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    deal = select_single_deal(game, None, "standard", [text])
    return Board.from_position(deal.game, deal.position, deal.moves)
