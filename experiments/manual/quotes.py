"""Copy the figures in results/ into the manual.

A page quotes a figure as `<!--SCRIPT.NAME-->...<!--/-->`, where NAME is yielded by the script's
`iter_doc_values()`. This command replaces the text between the markers.
"""

import re
from functools import cache

import click

from experiments.support.scripts import ROOT, SCRIPTS, import_script

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Code spans match first, so a page can show a marker as an example without it being replaced.
_CODE_OR_QUOTE = re.compile(r"```.*?```|`[^`\n]*`|<!--([\w .-]+)-->(?:(?!<!--).)*<!--/-->", re.DOTALL)


@click.command()
@click.option("--list", "list_only", is_flag=True, help="Print each figure with its markers; change no page.")
def main(list_only: bool) -> None:
    if list_only:
        click.echo(
            "\n".join(
                _format_quote(f"{name}.{value_name}")
                for name in SCRIPTS
                for value_name in _load_doc_values(name)
            )
        )
        return
    for page in PAGES:
        page.write_text(refresh_quotes(page.read_text(encoding="utf-8")), encoding="utf-8")


def refresh_quotes(text: str) -> str:
    """Return the Markdown `text` with the current value between each pair of markers."""
    return _CODE_OR_QUOTE.sub(lambda match: _format_quote(match[1]) if match[1] else match[0], text)


def _format_quote(quote_name: str) -> str:
    """Return the value of `quote_name` (SCRIPT.NAME) inside its markers."""
    script_name, _, value_name = quote_name.partition(".")
    if script_name not in SCRIPTS or value_name not in _load_doc_values(script_name):
        raise click.ClickException(
            f"no script provides the value {quote_name!r}; see `python -m experiments quotes --list`"
        )
    return f"<!--{quote_name}-->{_load_doc_values(script_name)[value_name]}<!--/-->"


@cache
def _load_doc_values(script_name: str) -> dict[str, str]:
    """Return the texts that the docs may quote from the script `script_name`, by name."""
    module = import_script(script_name)
    return dict(module.iter_doc_values()) if hasattr(module, "iter_doc_values") else {}
