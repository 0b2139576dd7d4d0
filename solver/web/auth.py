"""Authentication by a secret token, which is the first path segment of every URL.

The token is not in a cookie, because a browser would send that to every port of the same host.
"""

import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

_MISSING_TOKEN_MESSAGE = "This URL has no valid access token. Open the full URL that `solve play` printed.\n"


def load_or_create_token(directory: Path) -> str:
    """Return the token stored in `directory`, or create one that only this user can read.

    The token persists, so that open tabs keep working after a server restart.
    """
    path = directory / "key"
    if path.is_file() and re.fullmatch(b"[0-9a-f]{32}", stored_token := path.read_bytes()):
        return stored_token.decode()
    directory.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(token := secrets.token_hex(16))
    return token


class TokenAuthMiddleware:
    """WSGI middleware that strips the token from the path, and responds with 403 if it is absent."""

    def __init__(self, app: WSGIApplication, token: str) -> None:
        self._app, self._token = app, token
        self._one_time_urls: dict[str, str] = {}

    def create_one_time_url(self, page_path: str = "") -> str:
        """Return a relative URL that redirects to `page_path` once.

        It keeps the token out of the browser's command line, which other users can read.
        """
        self._one_time_urls[nonce := secrets.token_hex(16)] = f"/{self._token}/{page_path}"
        return f"/{nonce}"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        first_segment = shift_path_info(environ) or ""
        if secrets.compare_digest(first_segment.encode(), self._token.encode()):
            return self._app(environ, start_response)
        if target_url := self._one_time_urls.pop(first_segment, None):
            return redirect(target_url)(environ, start_response)
        return Response(_MISSING_TOKEN_MESSAGE, 403, mimetype="text/plain")(environ, start_response)
