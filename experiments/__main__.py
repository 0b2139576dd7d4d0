"""`python -m experiments` lists the scripts, and `python -m experiments NAME` runs one."""

import ast
from pathlib import Path

import click

from experiments.support.scripts import ROOT, SCRIPT_DIRECTORIES, SCRIPTS, import_script


class ScriptGroup(click.Group):
    """A command group that imports only the requested script, since some have optional dependencies."""

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in SCRIPTS:
            return None
        module = import_script(name)
        module.main.help = module.__doc__
        return module.main

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for directory in SCRIPT_DIRECTORIES:
            with formatter.section(f"experiments/{directory}"):
                formatter.write_dl(
                    [
                        (name, _describe_script(path))
                        for name, path in SCRIPTS.items()
                        if path.parent.name == directory
                    ]
                )


def _describe_script(path: Path) -> str:
    """Return the script's first docstring line and its output files, without importing it."""
    summary = (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
    files = sorted(file.name for file in (ROOT / "results").glob(f"{path.stem}.*"))
    return f"{summary} Writes {', '.join(files)}." if files else summary


@click.group(cls=ScriptGroup, invoke_without_command=True, context_settings={"max_content_width": 120})
@click.pass_context
def main(context: click.Context) -> None:
    """Run one of the scripts below. Each takes --help, and writes its output files to results/."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


if __name__ == "__main__":
    main(prog_name="python -m experiments")
