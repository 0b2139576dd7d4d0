"""Bundling of a page's body, styles, data and JavaScript modules into one HTML file.

An import map provides each ES module as a data URL, so no build step or network request is needed.
"""

import html
import json
import posixpath
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple
from urllib.parse import quote

from solver.core.parsing.files import escape_unprintable

SIGNATURE = '<meta name="generator" content="solitaire-solver">'

_SHARED_ASSETS = "rendering/assets"
_IMPORT_STATEMENT = re.compile(r'^((?:import|\}) [^\n"]*)"(\.[^"]+)";$', re.MULTILINE)
_SAFE_URL_CHARACTERS = " !$&'()*+,/:;=>?@[]^`{|}"


class Link(NamedTuple):
    """An entry of the navigation bar."""

    label: str
    url: str
    is_current: bool = False


def render_page(directory: str, title: str, subtitle: str, data: Any, links: Sequence[Link] = ()) -> str:
    """Bundle the .html, .css and .js files in `directory`, relative to the package, with `data` as JSON.

    Only a page with `links` may connect to its origin.
    """
    page = f"{directory}/{posixpath.basename(directory)}"
    stylesheets = [f"{_SHARED_ASSETS}/frame.css", f"{_SHARED_ASSETS}/table/table.css", f"{page}.css"]
    return Template(_read_asset(f"{_SHARED_ASSETS}/frame.html")).substitute(
        title=_escape_text(title),
        subtitle=_escape_text(subtitle),
        signature=SIGNATURE,
        policy="; connect-src 'self'" if links else "",
        style="".join(map(_read_asset, stylesheets)),
        links="".join(map(_render_link, links)),
        body=_read_asset(f"{page}.html"),
        data=_encode_script_json(data),
        modules=_encode_script_json({"imports": _build_import_map(f"{page}.js")}),
        script=f"{page}.js",
    )


def _build_import_map(entry_module: str) -> dict[str, str]:
    """Return a data URL for `entry_module` and each module that it imports transitively, by path."""
    import_map: dict[str, str] = {}
    pending = [entry_module]

    def resolve_import(statement: re.Match[str]) -> str:
        """Queue the imported module and rewrite its specifier, since a data URL cannot import relatively."""
        pending.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), statement[2])))
        return f'{statement[1]}"{pending[-1]}";'

    while pending:
        if (name := pending.pop()) not in import_map:
            source = f"{_IMPORT_STATEMENT.sub(resolve_import, _read_asset(name))}//# sourceURL={name}"
            import_map[name] = f"data:text/javascript;charset=utf-8,{quote(source, _SAFE_URL_CHARACTERS)}"
    return import_map


def _render_link(link: Link) -> str:
    current_attribute = ' aria-current="page"' if link.is_current else ""
    return f'<a href="{html.escape(link.url)}"{current_attribute}>{_escape_text(link.label)}</a>'


def _escape_text(text: str) -> str:
    return html.escape(escape_unprintable(text))


def _encode_script_json(data: Any) -> str:
    """Encode `data` as JSON that is safe inside a `<script>` element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _read_asset(name: str) -> str:
    return (files("solver") / name).read_text(encoding="utf-8")
