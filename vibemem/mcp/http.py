"""Serving the tools over HTTP, to whoever has the token. The SDK checks that, the Host and the Origin."""

import os
import re
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server import ServerRequestContext
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings

from vibemem.base import files, paths
from vibemem.base.errors import ConfigError, InvalidInputError
from vibemem.config import Settings
from vibemem.mcp.caller import Caller
from vibemem.mcp.catching_up import CatchingUp
from vibemem.mcp.lines import MAX_BYTES
from vibemem.mcp.listening import LOOPBACK, origin_of
from vibemem.mcp.server import caller_of, tool_server
from vibemem.mcp.tool_run import open_memory
from vibemem.projects import is_outside_projects

PATH = "/mcp"
NAMING_A_FOLDER = "?folder=/PATH/TO/PROJECT"

_LONGEST_FOLDER = 4096
_LAST_WORDS_SECONDS = 1


class Token:
    """It is made once, and kept in a file that its owner alone can read."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            with suppress(FileExistsError):  # another server was quicker
                files.write_new(path, f"{secrets.token_urlsafe(32)}\n".encode())
        paths.require_regular(path)
        remedy = "Delete it, and a new token is made."
        if sys.platform != "win32" and path.stat().st_mode & 0o077:
            raise ConfigError(f"Other users may have read or changed {path}. {remedy}")
        self._secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not re.fullmatch(r"[!-~]{32,1024}", self._secret):
            raise ConfigError(f"{path} should hold one word of 32 or more ASCII characters. {remedy}")

    async def verify_token(self, token: str) -> AccessToken | None:
        is_right = secrets.compare_digest(token.encode(), self._secret.encode())
        return AccessToken(token=token, client_id="owner", scopes=[]) if is_right else None


def serve(settings: Callable[[], Settings], folder: str, started: int, listener: socket.socket, token: Token) -> None:
    """Until a signal ends it. `folder` is where it was started."""
    hosts = [*LOOPBACK, *(f"{host}:*" for host in LOOPBACK)]
    checks = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
    with CatchingUp(partial(open_memory, settings)) as catching_up:
        app = tool_server(settings, catching_up, partial(_caller, folder, started)).streamable_http_app(
            streamable_http_path=PATH,
            json_response=True,
            max_request_body_size=MAX_BYTES,
            transport_security=checks,
            auth=AuthSettings.model_validate({"issuer_url": origin_of(listener), "resource_server_url": None}),
            token_verifier=token,
        )
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_LAST_WORDS_SECONDS
        )
        uvicorn.Server(config).run([listener])


def _caller(own_folder: str, started: int, context: ServerRequestContext[Any]) -> Caller:
    """A server that was started in no project cannot tell whether its caller is in one, so it does not show all."""
    named = context.request.query_params.get("folder") if context.request else None
    folder = own_folder if named is None else os.path.expanduser(named.replace("\0", ""))
    if (named is None and is_outside_projects(folder)) or not os.path.isabs(folder) or len(folder) > _LONGEST_FOLDER:
        raise InvalidInputError(
            f"vibemem cannot tell which project you are in. Ask the user to end its URL with {NAMING_A_FOLDER}."
        )
    return caller_of(folder, started, context, is_parent=False)
