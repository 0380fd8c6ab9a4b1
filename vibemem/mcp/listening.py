"""The socket that `mcp --http` listens on. Nothing but this machine can reach it."""

import errno
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vibemem.base.errors import InvalidInputError
from vibemem.base.paths import absolute

# No name is looked up, as a hosts file may lead `localhost` anywhere.
LOOPBACK = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "[::1]": "::1"}

_HIGHEST_PORT = 65_535


@contextmanager
def listening(address: str) -> Iterator[socket.socket]:
    """`address` is a port, a loopback host with a port, or the path of a Unix socket."""
    if re.search(r"[/\\]", address) and "://" not in address:
        with _at_path(path := absolute(address)) as listener:
            try:
                yield listener
            finally:
                path.unlink(missing_ok=True)
    else:
        with _at_port(address) as listener:
            yield listener


def origin_of(listener: socket.socket) -> str:
    if listener.family not in (socket.AF_INET, socket.AF_INET6):
        return "http://localhost"
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _at_port(address: str) -> socket.socket:
    name, colon, port = address.strip().lower().rpartition(":")
    host = LOOPBACK.get(name if colon else "localhost")
    if host is None or not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > _HIGHEST_PORT:
        raise InvalidInputError(
            f"The memory is served to this machine alone, and not at {address!r}. "
            "Give PORT, 127.0.0.1:PORT, [::1]:PORT, or a Unix socket's path such as ./vibemem.sock."
        )
    try:
        return socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise _cannot_listen(address, error) from None


def _at_path(path: Path) -> socket.socket:
    if sys.platform == "win32":
        raise InvalidInputError("Python has no Unix sockets on Windows. Give a port.")
    listener = socket.socket(socket.AF_UNIX)
    mask = os.umask(0o177)  # a chmod afterwards would leave it open for a moment
    try:
        if path.is_socket():
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(path)) == errno.ECONNREFUSED:  # a killed server left it
                    path.unlink()
        listener.bind(str(path))
        listener.listen()
    except OSError as error:
        listener.close()
        raise _cannot_listen(str(path), error) from None
    finally:
        os.umask(mask)
    return listener


def _cannot_listen(address: str, error: OSError) -> InvalidInputError:
    reason = os.strerror(error.errno) if error.errno else error
    return InvalidInputError(f"Cannot listen at {address}: {reason}. Give `--http` another port or path.")
