"""The stored JSON form of a position. Each `name` is part of the file format, and must never change."""

from msgspec import Struct, field, json

from solver.games.spider.rules.position import Position


class _StoredPosition(Struct):
    columns: tuple[tuple[int, ...], ...] = field(name="columns")
    down: tuple[int, ...] = field(name="down")
    stock: tuple[int, ...] = field(name="stock")
    pack: tuple[int, ...] = field(name="pack")
    gone: tuple[int, ...] = field(name="gone")
    rank_count: int = field(name="ranks")


def encode_position(position: Position) -> bytes:
    return json.encode(
        _StoredPosition(
            columns=position.columns,
            down=position.down,
            stock=position.stock,
            pack=position.pack,
            gone=position.gone,
            rank_count=position.ranks,
        )
    )


def decode_position(data: bytes) -> Position:
    stored = json.decode(data, type=_StoredPosition)
    return Position(
        columns=stored.columns,
        down=stored.down,
        stock=stored.stock,
        pack=stored.pack,
        gone=stored.gone,
        ranks=stored.rank_count,
    )
