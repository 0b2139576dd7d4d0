"""`solve play`: start the local web server."""

import logging
import threading
import webbrowser
from contextlib import ExitStack, closing
from typing import Any

import click
lazy from waitress import create_server

from solver.batch.job import DEFAULT_RUNS_DIRECTORY, parse_output_path
from solver.cli.options import game_options, numbering_option, seeds_option
from solver.cli.output import print_line
from solver.core.game import Game
from solver.core.log import log_warning
from solver.core.options import UNDOS_OPTION
from solver.storage.deals import validate_deal_selection
from solver.storage.seeds import Seeds
lazy from solver.storage import user_directories
lazy from solver.storage.game_store import create_person_run_key
lazy from solver.storage.migration import migrate_runs
lazy from solver.web import network, tasks
lazy from solver.web.auth import TokenAuthMiddleware, load_or_create_token
lazy from solver.web.server import LOOPBACK_HOSTS, MAX_REQUEST_BYTES, create_app
lazy from solver.web.sessions import SessionRegistry
lazy from solver.web.studies.study_store import StudyStore
lazy from solver.web.studies.text_format import compute_study_id, read_study
lazy from solver.web.task_queue import TaskQueue


@click.command("play")
@game_options
@click.option("--name", default="me", show_default=True, help="The player's name.")
@click.option(
    "--out", metavar="DIRECTORY", help="The run to create or resume.  [default: in your data directory]"
)
@click.option("--deal", metavar="FILE", help="Open this position or saved game on the Solve page.")
@seeds_option
@numbering_option
@click.option("--undos", default="0", metavar="N|unlimited", show_default=True, help=UNDOS_OPTION.help)
@click.option("--port", type=click.IntRange(0, 65535), help="0 is any free port.  [default: 8104, if free]")
@click.option("--lan", is_flag=True, help="Also serve a phone in the local network, by plain HTTP.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(
    game: Game[Any],
    name: str,
    out: str | None,
    deal: str | None,
    seeds: Seeds | None,
    numbering: str,
    undos: str,
    port: int | None,
    lan: bool,
    no_browser: bool,
) -> None:
    """Play in the browser, and learn your own win rate.

    Each game becomes a row of a run. The deals are random unless --seeds names them.

    \b
      solve play --name anna
      solve play --game pyramid --passes 3
      solve play --deal game.txt
    """
    study, page = None, ""
    if deal is not None:  # --seeds then selects a deal of the file
        validate_deal_selection(game, None, numbering, has_typed_deals=True)
        study, seeds, page = read_study(game, seeds, deal), None, "solve"
    validate_deal_selection(game, seeds or Seeds.from_iterable([1]), numbering, has_typed_deals=False)
    run_key = create_person_run_key(game, numbering, name, UNDOS_OPTION.parse_value(undos))
    lan_hosts = [network.find_lan_address()] if lan else []
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(listener)
            for listener in network.open_listeners([network.LOOPBACK, *lan_hosts], port)
        ]
        if out is None:
            migrate_runs(DEFAULT_RUNS_DIRECTORY, user_directories.get_runs_directory())
        sessions = stack.enter_context(
            closing(
                SessionRegistry(run_key, seeds, parse_output_path(out), user_directories.get_runs_directory())
            )
        )
        sessions.default_session.deal_if_finished()
        if study:
            StudyStore(user_directories.get_studies_directory()).add(study, compute_study_id(study))
        task_queue = stack.enter_context(closing(TaskQueue(user_directories.get_result_cache_directory())))
        task_queue.submit_warm_up(tasks.compile_kernels, game)
        token = load_or_create_token(user_directories.get_data_directory())
        application = TokenAuthMiddleware(
            create_app(sessions, task_queue, [*LOOPBACK_HOSTS, *lan_hosts]), token
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # suppress queue depth warnings
        server = create_server(
            application, sockets=sockets, max_request_body_size=MAX_REQUEST_BYTES, ident="solver"
        )
        port = sockets[0].getsockname()[1]
        origin = f"http://{network.LOOPBACK}:{port}"
        print_line(f"{origin}/{token}/{page}")
        for address in (f"http://{host}:{port}/{token}/{page}" for host in lan_hosts):
            _print_lan_address(address, network.render_qr_code(address))
        path = sessions.default_session.game_store.path
        log_warning(
            f"Your games are kept in {path}. Ctrl-C stops, and the same command goes on with the game."
        )
        if not no_browser:  # use a thread, since a text-mode browser blocks
            threading.Thread(
                target=webbrowser.open, args=[origin + application.create_one_time_url(page)], daemon=True
            ).start()
        server.run()
    raise KeyboardInterrupt  # the server returns only after Ctrl-C, which it swallows


def _print_lan_address(address: str, qr_code_lines: list[str]) -> None:
    """Print the server's LAN URL with its QR code and a security note."""
    print_line(address)
    for line in qr_code_lines:  # fixed colours, since a light terminal theme would invert the code
        click.secho(line, fg="bright_white", bg="black", err=True)
    log_warning(
        "On a phone in the same network, scan this code or open the second address. "
        "It is plain HTTP, so use it only in a network that you trust."
    )
