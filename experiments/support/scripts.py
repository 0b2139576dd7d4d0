"""Script discovery. A script is a module in `SCRIPT_DIRECTORIES` that defines `main`."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parents[2]
SCRIPT_DIRECTORIES = ("findings", "checks", "benchmarks", "training", "manual")

SCRIPTS = {
    path.stem: path
    for directory in SCRIPT_DIRECTORIES
    for path in sorted((ROOT / "experiments" / directory).glob("*.py"))
    if "\ndef main(" in path.read_text(encoding="utf-8")
}


def import_script(name: str) -> ModuleType:
    return import_module(f"experiments.{SCRIPTS[name].parent.name}.{name}")
