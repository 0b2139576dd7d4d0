"""The server's listening sockets, on the loopback address and optionally on a LAN address."""

import io
import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from ipaddress import ip_address, ip_network

import psutil
import segno

from solver.core.errors import InputError

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8104

# In order of preference: home networks usually use the first.
_PRIVATE_NETWORKS = [ip_network(cidr) for cidr in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
# Interfaces of containers, virtual machines and VPNs, which a phone cannot reach.
_VIRTUAL_INTERFACE_PREFIXES = (
    *("docker", "br-", "veth", "virbr", "lxc", "lxd", "cni", "podman", "bridge"),
    *("vbox", "virtualbox", "vmnet", "vmware", "tun", "tap", "utun", "wg", "zt", "ppp"),
)


def find_lan_address() -> str:
    """Return this host's private IPv4 address. It is read from the interfaces, so no packet is sent."""
    interface_stats = psutil.net_if_stats().items()
    active_interfaces = {
        name
        for name, stats in interface_stats
        if stats.isup and not name.lower().startswith(_VIRTUAL_INTERFACE_PREFIXES)
    }
    candidates = [
        (priority, entry.address)
        for name, addresses in psutil.net_if_addrs().items()
        for entry in addresses
        for priority, network in enumerate(_PRIVATE_NETWORKS)
        if name in active_interfaces
        and entry.family == socket.AF_INET
        and ip_address(entry.address) in network
    ]
    if not candidates:
        raise InputError(
            "--lan needs a local network, and this computer has no address in one "
            "(192.168.x.x, 10.x.x.x or 172.16-31.x.x). Join the phone's Wi-Fi, or omit --lan"
        )
    return min(candidates)[-1]


def open_listeners(hosts: Sequence[str], port: int | None) -> list[socket.socket]:
    """Return a listening socket for each of `hosts`, all on `port`.

    Port 0 selects any free port. None selects `DEFAULT_PORT` if that is free, and otherwise any.
    """
    requested_port, sockets = DEFAULT_PORT if port is None else port, []
    try:
        with ExitStack() as close_on_error:
            for host in hosts:
                sockets.append(close_on_error.enter_context(socket.create_server((host, requested_port))))
                requested_port = sockets[0].getsockname()[1]
            close_on_error.pop_all()
    except OSError as error:
        if port is None:
            return open_listeners(hosts, 0)
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"--port {port} cannot be used on {host}: {cause}. Use another port, or omit --port"
        ) from None
    return sockets


def render_qr_code(url: str) -> list[str]:
    """Return a QR code of `url` as lines of block characters, to be printed light on dark."""
    segno.make_qr(url).terminal(output := io.StringIO(), compact=True)
    return output.getvalue().splitlines()
