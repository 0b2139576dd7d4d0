"""The bodies of requests that change a game. Each names the state that it is about."""

from flask import request
from msgspec import Struct

from solver.core.errors import InputError
from solver.web.gestures import MoveInput
from solver.web.pages.request_context import read_json_body


class StateRequest(Struct, kw_only=True, rename="camel"):
    revision: int  # of the state that the page showed; a request about any other state is rejected
    confirmed: bool = False  # whether the user has accepted the warning that this request raised before


class TableRequest(MoveInput, kw_only=True):
    """A `StateRequest` with an optional move. A Struct cannot inherit fields from two bases."""

    revision: int
    confirmed: bool = False


def read_state_request[T: StateRequest | TableRequest](body_type: type[T]) -> T:
    """Decode the request's body as `body_type`, and require the query to name the run."""
    body = read_json_body(body_type)
    if "run" not in request.args:
        raise InputError('the query parameter "run" is missing; expected the id of the run to change')
    return body
