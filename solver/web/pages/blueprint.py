"""A Flask blueprint whose type annotations admit the `msgspec.Struct` responses that the server encodes."""

from collections.abc import Callable
from typing import Any, override

from flask import Blueprint
from flask.typing import ResponseReturnValue
from msgspec import Struct

type _Route = Callable[..., ResponseReturnValue | Struct | tuple[Struct | dict[str, Any], int]]


class StructBlueprint(Blueprint):
    @override
    def get[F: _Route](self, rule: str, **options: Any) -> Callable[[F], F]:  # type: ignore[override]
        return super().get(rule, **options)  # type: ignore[return-value]

    @override
    def post[F: _Route](self, rule: str, **options: Any) -> Callable[[F], F]:  # type: ignore[override]
        return super().post(rule, **options)  # type: ignore[return-value]
