"""`solve play` as a subprocess."""

import json
import re
import socket
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from tests.batch.test_fault_tolerance import has_exited, send_interrupt
from tests.cli_helpers import run_cli, start_process, wait_until

PYRAMID_ARGUMENTS = "--game pyramid --passes 3 --seeds 1-2"


@contextmanager
def start_play_command(port=0, **options):
    with start_process(
        f"play --no-browser --port {port} {PYRAMID_ARGUMENTS}", start_new_session=True, **options
    ) as process:
        assert (url := process.stdout.readline().strip()), process.stderr.read()
        yield process, url


def send_request(url, **fields):
    request = Request(
        url, json.dumps(fields).encode() if fields else None, {"Content-Type": "application/json"}
    )
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read().decode()


@pytest.mark.skipif(sys.platform != "linux", reason="the data directory is set by XDG_DATA_HOME")
def test_play_command_keeps_url_after_kill_and_stops_workers_on_interrupt(working_directory):
    with start_play_command() as (process, url):
        (port,) = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/[0-9a-f]{32}/", url).groups()
        listening = [
            connection
            for connection in psutil.Process(process.pid).net_connections()
            if connection.status == "LISTEN"
        ]
        assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
        run, revision = (
            re.search(f'"{name}":"?(\\w+)', send_request(url))[1] for name in ("run", "revision")
        )
        send_request(f"{url}api/play/move?run={run}", move="draw", revision=int(revision))
        (stored_path,) = working_directory.glob("data/*/runs/*")
        stderr = run_cli(
            "play --no-browser --port 0", PYRAMID_ARGUMENTS, "--out", stored_path, status=2
        ).stderr
        assert "another command is writing" in stderr and not Path("results").exists()
        workers = wait_until(psutil.Process(process.pid).children)
    wait_until(lambda: all(map(has_exited, workers)))
    (working_directory / "elsewhere").mkdir()
    with start_play_command(port, cwd=working_directory / "elsewhere") as (process, restarted_url):
        assert (
            restarted_url == url and json.loads(send_request(f"{url}api/play?run={run}"))["state"]["ply"] == 1
        )
        workers = wait_until(psutil.Process(process.pid).children)
        assert send_interrupt(process).splitlines()[1:] == ["Stopped."] and all(map(has_exited, workers))


def test_play_command_rejects_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        assert (
            "already in use"
            in run_cli(f"play --no-browser --port {occupied_socket.getsockname()[1]}", status=2).stderr
        )


@pytest.mark.skipif(sys.platform != "linux", reason="the data directory is set by XDG_DATA_HOME")
def test_play_command_opens_deal_file_as_study_and_resumes_it():
    Path("game.txt").write_text(run_cli("deal --game pyramid --seeds 1").stdout + "moves: draw draw\n")
    for ply in (2, 1):
        with start_process("play --no-browser --port 0 --game pyramid --deal game.txt") as process:
            url, page = (url := process.stdout.readline().strip()).removesuffix("solve"), send_request(url)
            (stored_path,) = Path("data").glob("*/solve/[!.]*.json")
            assert f'"ply":{ply}' in page
            send_request(f"{url}api/solve/back?study={stored_path.stem}", revision=2 - ply)


def test_play_command_rejects_invalid_deal_file_before_writing_data():
    Path("game.txt").write_text(run_cli("deal --game pyramid --seeds 1").stdout + "moves: KH\n")
    assert "is it for --game pyramid?" in run_cli("play --no-browser --deal game.txt", status=2).stderr
    assert "move 1" in run_cli("play --no-browser --game pyramid --deal game.txt", status=2).stderr
    assert not Path("data").exists()
