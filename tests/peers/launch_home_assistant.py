"""Starts Home Assistant, in its own Python, with no way off this machine. Nothing else of it is changed."""

import socket
import sys

_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_CALLS = {"socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"}


def keep_to_loopback(event, arguments):
    if event in _LOOKUPS:
        host = arguments[0]
    elif event in _CALLS and arguments[0].family != socket.AF_UNIX and arguments[1]:
        host, port = arguments[1][:2]
        # paho binds to no address before it connects.
        if (host, port, arguments[0].type) == ("", 0, socket.SOCK_STREAM):
            return
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"the tests keep Home Assistant from {host!r}")


def launch():
    from homeassistant.__main__ import main

    # isort: split
    # It must load before any helper does.
    import homeassistant.bootstrap  # noqa: F401

    # isort: split
    from aiohttp.resolver import ThreadedResolver
    from homeassistant.helpers import aiohttp_client

    # The usual resolver starts multicast DNS, and looks names up where the audit hook cannot see it.
    ThreadedResolver.real_close = ThreadedResolver.close
    assert callable(aiohttp_client._async_make_resolver)
    aiohttp_client._async_make_resolver = lambda _hass: ThreadedResolver()
    return main()


if __name__ == "__main__":
    sys.addaudithook(keep_to_loopback)
    sys.exit(launch())
