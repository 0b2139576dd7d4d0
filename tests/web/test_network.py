"""`solve play --lan`, with mock interfaces. Every socket is bound to the loopback address."""

import socket
from importlib import import_module
from types import SimpleNamespace

import pytest
import segno
from werkzeug.test import Client

from solver.core.errors import InputError
from solver.web import network
from solver.web.task_queue import TaskQueue
from tests.cli_helpers import run_cli

LAN_ADDRESS = "192.168.1.20"


@pytest.fixture
def mock_interfaces(monkeypatch):
    def set_interfaces(inactive=(), **addresses):
        entries = {
            name: [
                SimpleNamespace(family=socket.AF_INET6 if ":" in address else socket.AF_INET, address=address)
            ]
            for name, address in {"lo": "127.0.0.1", **addresses}.items()
        }
        stats = {name: SimpleNamespace(isup=name not in inactive) for name in entries}
        monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
        monkeypatch.setattr("psutil.net_if_stats", lambda: stats)

    return set_interfaces


@pytest.fixture
def bound_addresses(monkeypatch):
    """Return the list of requested addresses. Each is bound to a free loopback port instead."""
    addresses, create = [], socket.create_server
    monkeypatch.setattr(
        "socket.create_server", lambda address: addresses.append(address) or create(("127.0.0.1", 0))
    )
    return addresses


def run_play_command(monkeypatch, options, on_serve=lambda client, token: None):
    """Run `solve play`, and call `on_serve(client, token)` in place of the server's loop."""

    def create_server(middleware, **_):
        return SimpleNamespace(run=lambda: on_serve(Client(middleware), middleware._token))

    monkeypatch.setattr(import_module("solver.cli.play"), "create_server", create_server)
    monkeypatch.setattr(TaskQueue, "submit_warm_up", lambda *_: None)
    return run_cli("play --no-browser --game pyramid", options, status=130)


def list_status_codes(client, token, hosts):
    return [client.get(f"/{token}/api/play", headers={"Host": f"{host}:8104"}).status_code for host in hosts]


def test_play_command_binds_only_loopback_by_default(monkeypatch, mock_interfaces, bound_addresses):
    mock_interfaces(wlan0=LAN_ADDRESS)
    status_codes = []
    result = run_play_command(
        monkeypatch,
        "",
        lambda client, token: status_codes.extend(
            list_status_codes(client, token, ["127.0.0.1", LAN_ADDRESS])
        ),
    )
    assert (
        bound_addresses == [("127.0.0.1", 8104)]
        and status_codes == [200, 400]
        and LAN_ADDRESS not in result.output
    )


def test_lan_option_prints_qr_code_and_checks_token_host_and_origin(
    monkeypatch, mock_interfaces, bound_addresses
):
    def send_requests(client, token):
        status_codes.extend(
            list_status_codes(client, token, ["127.0.0.1", LAN_ADDRESS, "192.168.1.21", "other.test"])
        )
        status_codes.extend(list_status_codes(client, "0" * 32, [LAN_ADDRESS]))
        for origin in (LAN_ADDRESS, "other.test"):
            headers = {"Host": f"{LAN_ADDRESS}:8104", "Origin": f"http://{origin}:8104"}
            status_codes.append(client.post(f"/{token}/api/play/noticed", headers=headers).status_code)

    mock_interfaces(wlan0=LAN_ADDRESS)
    status_codes = []
    result = run_play_command(monkeypatch, "--lan", send_requests)
    assert status_codes == [200, 200, 400, 400, 403, 200, 403]
    loopback_url, lan_url = result.stdout.splitlines()
    assert lan_url == loopback_url.replace("127.0.0.1", LAN_ADDRESS) and "plain HTTP" in result.stderr
    assert [host for host, _ in bound_addresses] == [
        "127.0.0.1",
        LAN_ADDRESS,
    ] and f":{bound_addresses[1][1]}/" in loopback_url
    lines = [line for line in result.stderr.splitlines() if "█" in line or "▀" in line]
    qr_matrix = [
        [character not in light_characters for character in line]
        for line in lines
        for light_characters in ("█▀", "█▄")
    ]
    assert qr_matrix[:-1] == [list(map(bool, row)) for row in segno.make_qr(lan_url).matrix_iter()]


def test_find_lan_address_selects_active_physical_private_interface(mock_interfaces):
    others = {"docker0": "172.17.0.1", "virbr0": "192.168.122.1", "eth1": "203.0.113.5", "eth2": "fe80::1"}
    mock_interfaces(**others, eth0=LAN_ADDRESS, wlan0="10.0.0.7", inactive=["eth0"])
    assert network.find_lan_address() == "10.0.0.7"
    mock_interfaces(**others, eth0=LAN_ADDRESS, wlan0="10.0.0.7")
    assert network.find_lan_address() == LAN_ADDRESS


def test_lan_option_binds_nothing_without_private_address(mock_interfaces, bound_addresses):
    mock_interfaces(eth0="203.0.113.5", tun0="10.8.0.2")
    assert (
        "--lan needs a local network" in run_cli("play --no-browser --lan", status=2).stderr
        and not bound_addresses
    )


def test_open_listeners_requires_free_port_on_every_host():
    with pytest.raises(InputError, match=r"on 127\.0\.0\.1: address already in use"):
        network.open_listeners(["127.0.0.1", "127.0.0.1"], 0)
