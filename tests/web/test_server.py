import msgspec
import pytest

from solver.web.pages.request_context import read_json_body
from solver.web.server import create_app


class Move(msgspec.Struct):
    pile_index: int
    label: str = ""


@pytest.fixture
def client():
    app = create_app(None, None)
    app.post("/api/echo", endpoint="echo")(lambda: read_json_body(Move))
    app.get("/api/accepted", endpoint="accepted")(lambda: (Move(1), 202))
    app.get("/api/nested", endpoint="nested")(lambda: {"moves": [Move(2)]})
    return app.test_client()


def test_app_encodes_structs_as_json(client):
    assert client.post("/api/echo", json={"pile_index": 3}).json == {"pile_index": 3, "label": ""}
    assert (response := client.get("/api/accepted")).status_code == 202 and response.json["pile_index"] == 1
    assert client.get("/api/nested").json == {"moves": [{"pile_index": 2, "label": ""}]}


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        (b'{"pile_index": "3"}', "Expected `int`, got `str` - at `$.pile_index`"),
        (b"{}", "missing required field `pile_index`"),
        (b"[]", "Expected `object`, got `array`"),
        (b"{", "truncated"),
        (b'{"pile_index": 1, "label": "\xff"}', "UTF-8"),
        (b'{"other": ' + b"[" * 60_000, "invalid"),
    ],
    ids=range(6),
)
def test_read_json_body_rejects_an_invalid_body(client, body, expected_message):
    response = client.post("/api/echo", data=body, content_type="application/json")
    assert response.status_code == 400 and expected_message in response.json["error"]


def test_read_json_body_rejects_another_content_type(client):
    assert client.post("/api/echo", data='{"pile_index": 3}', content_type="text/plain").status_code == 415
