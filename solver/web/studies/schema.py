"""The file format of a study. Each `name` is part of that format, and must never change.

A file is `{"crc32": N, "study": {...}}`, where N is the checksum of the bytes of the inner object. Format 0
is the inner object alone.
"""

import zlib
from typing import Any

from msgspec import Raw, Struct, field, json

from solver.core.challenge import Challenge
from solver.core.errors import InputError
from solver.core.position_editor import CardLocation
from solver.core.results import Line
from solver.games import get_game_class
from solver.web.studies.answer_model import decode_answer, encode_answer
from solver.web.studies.study import Study

FORMAT_VERSION = 1


class CorruptStudyError(InputError):
    """A study's file fails its checksum or does not match the schema."""


class _Envelope(Struct):
    checksum: int = field(name="crc32")
    payload: Raw = field(name="study")


class _Header(Struct):
    format_version: int = field(name="format", default=0)


class _StoredChallenge(Struct):
    kind: str = field(name="kind")
    amount: int = field(name="amount")
    rank: str = field(name="rank")
    earned: int = field(name="earned")
    board_number: int = field(name="board")


class _StoredStudy(_Header, kw_only=True, omit_defaults=True):
    game: tuple[str, dict[str, bool | int | str]] = field(name="game")  # The name and the given rules.
    start: Raw = field(name="start")  # The schema depends on the game.
    moves: Line = field(name="moves")
    current_ply: int = field(name="wanted")
    variations: tuple[Line, ...] = field(name="other_lines")
    is_editing: bool = field(name="is_editing")
    is_under_way: bool = field(name="is_under_way")
    cursor: CardLocation | None = field(name="cursor")  # Stored as an array, so its field names are not.
    shows_suits: bool = field(name="shows_suits")
    challenge: _StoredChallenge | None = field(name="challenge")
    answer: Any = field(name="answer")  # `encode_answer` defines its schema.
    is_shortening: bool = field(name="is_shortening")
    notes: tuple[str, ...] = field(name="notes")
    revision: int = field(name="revision")
    resume_ply: int = field(name="resume_ply", default=0)
    shortened_wins: tuple[Any, ...] = field(name="shortened_wins", default=())  # Those besides `answer`.
    followed_move_count: int = field(name="followed_move_count", default=0)


def encode_study(study: Study) -> bytes:
    """Serialize `study` as JSON, in an envelope with the payload's CRC-32."""
    payload = json.encode(
        _StoredStudy(
            format_version=FORMAT_VERSION,
            game=(study.game.name, dict(study.game.explicit_rules)),
            start=Raw(study.editor.encode_position(study.start)),
            moves=study.moves,
            current_ply=study.current_ply,
            variations=study.variations,
            is_editing=study.is_editing,
            is_under_way=study.is_under_way,
            cursor=study.cursor,
            shows_suits=study.shows_suits,
            challenge=_encode_challenge(study.challenge) if study.challenge else None,
            answer=study.answer and encode_answer(study.answer),
            is_shortening=study.is_shortening,
            notes=study.notes,
            revision=study.revision,
            resume_ply=study.resume_ply,
            shortened_wins=tuple(encode_answer(win) for win in study.shortened_wins if win != study.answer),
            followed_move_count=study.followed_move_count,
        )
    )
    return json.encode(_Envelope(zlib.crc32(payload), Raw(payload)))


def has_checksum(data: bytes) -> bool:
    return data.startswith(b'{"crc32":')


def decode_study(data: bytes) -> Study:
    """Decode a file of any format up to `FORMAT_VERSION`; raise `CorruptStudyError` if it is damaged."""
    try:
        payload = _verify_checksum(data) if has_checksum(data) else data
        version = json.decode(payload, type=_Header).format_version
        if version <= FORMAT_VERSION:
            return _build_study(json.decode(payload, type=_StoredStudy))
    except ValueError as error:
        raise CorruptStudyError(str(error)) from None
    raise InputError(
        f"this game has format {version}, from a newer release; this one reads up to format "
        f"{FORMAT_VERSION}. Upgrade the solver to open it"
    )


def _encode_challenge(challenge: Challenge[Any]) -> _StoredChallenge:
    return _StoredChallenge(
        kind=challenge.kind,
        amount=challenge.amount,
        rank=challenge.rank,
        earned=challenge.earned,
        board_number=challenge.board_number,
    )


def _verify_checksum(data: bytes) -> bytes:
    """Return the payload of the envelope in `data`; raise `ValueError` if its checksum differs."""
    envelope = json.decode(data, type=_Envelope)
    if (checksum := zlib.crc32(envelope.payload)) != envelope.checksum:
        raise ValueError(f"the checksum is {checksum}; expected {envelope.checksum}")
    return bytes(envelope.payload)


def _build_study(stored: _StoredStudy) -> Study:
    game_name, rules = stored.game
    game = get_game_class(game_name)(rules)
    challenge: Challenge[Any] | None = None
    if stored.challenge:
        if game.editor.challenge_type is None:
            raise ValueError(f"the game {game_name!r} has no challenge")
        challenge = game.editor.challenge_type(
            kind=stored.challenge.kind,
            amount=stored.challenge.amount,
            rank=stored.challenge.rank,
            earned=stored.challenge.earned,
            board_number=stored.challenge.board_number,
        )
    return Study(
        game=game,
        start=game.editor.decode_position(bytes(stored.start)),
        moves=stored.moves,
        current_ply=stored.current_ply,
        variations=stored.variations,
        is_editing=stored.is_editing,
        is_under_way=stored.is_under_way,
        cursor=stored.cursor,
        shows_suits=stored.shows_suits,
        challenge=challenge,
        is_shortening=stored.is_shortening,
        notes=stored.notes,
        revision=stored.revision,
        resume_ply=stored.resume_ply,
        shortened_wins=tuple(filter(None, map(decode_answer, stored.shortened_wins))),
        followed_move_count=stored.followed_move_count,
    ).with_answer(stored.answer and decode_answer(stored.answer))
