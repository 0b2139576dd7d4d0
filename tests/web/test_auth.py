"""The access token and its middleware."""

from werkzeug.test import Client

from solver.web.auth import TokenAuthMiddleware, load_or_create_token
from tests.batch.test_fault_tolerance import posix_only


def test_auth_middleware_requires_token_and_accepts_one_time_url_once(start_app):
    middleware = TokenAuthMiddleware(start_app().app, "secret")
    client = Client(middleware)
    for path in ("/", "/api/play", "/record", "/secre/", "/secrets/api/play", "/é/", "//"):
        assert (client.get(path).status_code, client.post(path).status_code) == (403, 403)
        assert "anna" not in client.get(path).text and "secret" not in client.get(path).text
    assert all(
        "anna" in client.get(path, follow_redirects=True).text for path in ("/secret", "/secret/record")
    )
    one_time_url = middleware.create_one_time_url()
    assert client.get(one_time_url).location == "/secret/" and client.get(one_time_url).status_code == 403


@posix_only
def test_token_file_is_private_and_replaced_if_corrupt(working_directory):
    token, path = load_or_create_token(working_directory / "new"), working_directory / "new" / "key"
    assert load_or_create_token(working_directory / "new") == token and path.stat().st_mode & 0o077 == 0
    path.write_text("")
    assert len(load_or_create_token(working_directory / "new")) == len(token)
