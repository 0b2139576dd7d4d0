"""Runs the examples of a manual page in order and in one directory, but on fewer deals.

- An `sh` block is run command by command. A command that should fail ends in a comment with `status N`.
- The `python` blocks of a page share one namespace.
- A block with title="NAME" after its language is saved as that file, and not run.
- No other block is run: `console` is for commands that install, serve other machines or are slow.
"""

import linecache
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.cli_helpers import run_cli, start_process

MAX_SEED_COUNT = 20
CODE_BLOCK = re.compile(r"^ *```(\w*)([^\n]*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(
    r"^[^\n]*<<-? ?['\"]?(\w+)['\"]?[^\n]*\n.*?^\1$|^[^\n#][^\n]*", re.MULTILINE | re.DOTALL
)
_IN_PROCESS = re.compile(r"solve((?: [^<>|&;$*#]*?)?)(?: +< *(\S+))?(?: +> *(\S+))?( +#.*)?")
_SHELL_TOOLS = {"solve", "python", "cat", "echo", "printf", "head", "tail", "ls", "cp", "mv", "mkdir", "grep"}


def run_examples(page):
    """Run the code blocks of the Markdown text `page` in the working directory."""
    namespace = {"__name__": "__main__"}
    for number, (language, info, text) in enumerate(CODE_BLOCK.findall(page)):
        text = dedent(text)
        if title := re.search(r'title="(.+)"', info):
            Path(title[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            _run_python(shrink_seed_ranges(text), f"<block {number + 1}>", namespace)
        elif language == "sh":
            for command in split_commands(text):
                _run_command(shrink_seed_ranges(command))


def split_commands(text):
    """Split the shell script `text` into commands, keeping each here-document with its command."""
    return [match[0].strip() for match in _COMMAND.finditer(text.replace("\\\n", " "))]


def shrink_seed_ranges(text):
    """Truncate each long seed range in `text`, such as `0-9999` or `range(10_000)`, to `MAX_SEED_COUNT`."""

    def shrink_span(match):
        first, last = int(match[1]), int(match[2])
        return f"{first}-{min(last, first + MAX_SEED_COUNT - 1)}"

    def shrink_python_range(match):
        first, end = int(match[1] or 0), int(match[2])
        return f"range({first}, {first + MAX_SEED_COUNT})" if end - first >= 100 else match[0]

    text = re.sub(r"(?<![\w.-])(\d+)-(\d{2,})(?![\w.-])", shrink_span, text)
    return re.sub(r"\brange\((?:(\d[\d_]*), )?(\d[\d_]*)\)", shrink_python_range, text)


def _run_python(text, name, namespace):
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name  # as a notebook does
    exec(compile(text, name, "exec"), namespace)


def _run_command(command):
    print("$", command)
    expected = re.search(r"#.*\bstatus (\d+)", command)
    status = int(expected[1]) if expected else 0
    if re.match(r"solve play\b", command):
        _check_server_starts(shlex.split(command, comments=True)[1:])
    elif match := _IN_PROCESS.fullmatch(command):
        arguments, source, target, _ = match.groups()
        stdin = Path(source).read_bytes() if source else None
        stdout = run_cli(shlex.split(arguments), status=status, stdin=stdin).stdout
        if target:
            Path(target).write_text(stdout, encoding="utf-8")
    else:
        is_allowed = command.split()[0] in _SHELL_TOOLS and not command.startswith("python -m")
        assert is_allowed, f"a test cannot run this, so put it in a console block: {command}"
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        shell = ["bash", "-o", "pipefail", "-c", command]
        process = subprocess.run(shell, env=os.environ | {"PATH": path}, input="", text=True, timeout=600)
        assert process.returncode == status


def _check_server_starts(arguments):
    """Start `solve` with `arguments`, and kill it once it has printed its URL."""
    assert "--lan" not in arguments, "tests serve only this machine, so put it in a console block"
    with start_process(arguments, "--no-browser --port 0") as server:
        assert server.stdout.readline().startswith("http://"), server.communicate()[1]
