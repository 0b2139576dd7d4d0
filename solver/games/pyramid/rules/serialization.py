"""The stored JSON form of a position. Each `name` is part of the file format, and must never change."""

from msgspec import Struct, field, json

from solver.games.pyramid.rules.position import Position


class _StoredPosition(Struct):
    pyramid: tuple[int | None, ...] = field(name="pyramid")
    stock: tuple[int, ...] = field(name="stock")
    waste: tuple[int, ...] = field(name="waste")
    pass_number: int = field(name="pass_number")
    gone: tuple[int, ...] = field(name="gone")
    score: int = field(name="score")
    collected: int = field(name="collected")


def encode_position(position: Position) -> bytes:
    return json.encode(
        _StoredPosition(
            pyramid=position.pyramid,
            stock=position.stock,
            waste=position.waste,
            pass_number=position.pass_number,
            gone=position.gone,
            score=position.score,
            collected=position.collected,
        )
    )


def decode_position(data: bytes) -> Position:
    stored = json.decode(data, type=_StoredPosition)
    return Position(
        pyramid=stored.pyramid,
        stock=stored.stock,
        waste=stored.waste,
        pass_number=stored.pass_number,
        gone=stored.gone,
        score=stored.score,
        collected=stored.collected,
    )
