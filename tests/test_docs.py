"""Tests that the manual's examples run, its links resolve, and its figures match `results/`."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from experiments.manual.quotes import PAGES, refresh_quotes
from experiments.support.scripts import SCRIPTS
from solver.cli import main
from solver.core.version import VERSION
from tests.cli_helpers import ROOT
from tests.doc_examples import CODE_BLOCK, run_examples, shrink_seed_ranges, split_commands

parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read_page(page):
    return page.read_text(encoding="utf-8")


@parametrize_pages
def test_doc_examples_run(working_directory, page):
    shutil.copytree(ROOT / "examples", "examples")
    run_examples(read_page(page))


def test_run_examples_shares_directory_and_namespace(working_directory):
    run_examples("""
```text title="seeds.txt"
3
```
```sh
# a comment
solve deal --game pyramid \\
  --seeds @seeds.txt > deck.txt  # another
cat > copy.txt <<'END'
solve nothing
END
solve --game nothing  # status 2
```
```python
deck = open("deck.txt").read()
```
```python
open("both.txt", "w").write(deck + open("copy.txt").read())
```
""")
    assert re.search("pyramid:.*solve nothing", read_page(Path("both.txt")), re.DOTALL)


@pytest.mark.parametrize(
    ("language", "text"),
    [("sh", "solve --suits 3"), ("sh", "cat absent | head"), ("sh", "pip --version"), ("python", "assert 0")],
)
def test_run_examples_fails_for_wrong_example(working_directory, language, text):
    with pytest.raises(AssertionError):
        run_examples(f"```{language}\n{text}\n```")


def test_shrink_seed_ranges_changes_only_long_ranges():
    assert (
        shrink_seed_ranges("0-999,5000-5009 3-10 range(1_000) range(3)")
        == "0-19,5000-5009 3-10 range(0, 20) range(3)"
    )


@parametrize_pages
def test_unexecuted_commands_use_existing_scripts_and_options(page):
    text = read_page(page)
    assert set(re.findall(r"python -m experiments ([a-z]\w+)", text)) <= set(SCRIPTS)
    targets = re.findall(r"^([a-z]+):", read_page(ROOT / "Makefile"), re.MULTILINE)
    assert set(re.findall(r"`make ([a-z]+)", text)) <= set(targets)
    for block in (block for language, _, block in CODE_BLOCK.findall(text) if language == "console"):
        for line in split_commands(block):
            if match := re.match(r"(?:\$ )?solve (.*)", line):
                arguments = shlex.split(match[1], comments=True)
                command = (
                    main.get_command(None, arguments[0]) if arguments[0] in main.list_commands(None) else main
                )
                known_options = {
                    name for option in command.params for name in (*option.opts, *option.secondary_opts)
                }
                assert {
                    word.partition("=")[0] for word in arguments if word.startswith("--")
                } <= known_options | {"--help"}, line


def list_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", read_page(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


@parametrize_pages
def test_doc_links_resolve(page):
    broken = []
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", CODE_BLOCK.sub("", read_page(page))
    ):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in list_anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_citation_has_current_version():
    assert f"\nversion: {VERSION}\n" in read_page(ROOT / "CITATION.cff")


def test_readme_lists_every_page():
    readme = read_page(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_manual_documents_every_option():
    manual = "".join(map(read_page, PAGES))
    documented_options = set(re.findall(r"--[a-z][a-z-]*", manual))
    commands = [main, *(main.get_command(None, name) for name in main.list_commands(None))]
    options = {option.opts[0] for command in commands for option in command.params}
    assert [
        option for option in options if option.startswith("--") and option not in documented_options
    ] == []


@parametrize_pages
def test_doc_values_match_results(page):
    assert read_page(page) == refresh_quotes(read_page(page)), "run python -m experiments quotes"


def test_doc_value_refresh_updates_stale_and_rejects_unknown_values():
    stale = "It wins <!--spider_million.lost-->many<!--/-->, and `<!--not.quoted-->1<!--/-->` is code."
    assert refresh_quotes(stale) == stale.replace("many", "2")
    with pytest.raises(click.ClickException, match="no script provides the value 'million won'"):
        refresh_quotes("<!--million won-->1<!--/-->")
