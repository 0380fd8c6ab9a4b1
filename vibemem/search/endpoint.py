"""Asking an OpenAI-compatible server for embeddings."""

import os
import re
import threading
import urllib.request
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from ipaddress import ip_address
from urllib.parse import urlsplit

import numpy as np
import orjson

from vibemem.search.extra import KEY_VARIABLE, EndpointError, NoModelError
from vibemem.search.model import Vector, unit
from vibemem.text.clean import one_line

_NAME = re.compile(r"(?P<model>(?:(?!://)\S)+)@(?P<scheme>https?|http\+insecure)://(?P<rest>[!-~]+)")
_MOST_BYTES = 32 << 20
_REMEDIES = {
    3: "vibemem follows no redirect. Put the final URL in `semantic.model`.",
    401: f"Set {KEY_VARIABLE} to a key that it accepts.",
    403: f"Set {KEY_VARIABLE} to a key that it accepts.",
    404: "Check that it has the model, and that the URL is its base, which often ends in /v1.",
}


class RejectedError(EndpointError):
    """The server may take less text. Each has a status of its own for too much."""


class Endpoint:
    def __init__(self, name: str) -> None:
        """`name` is `MODEL@URL`. No error repeats it, since it might hold a password."""
        try:
            if not (parts := _NAME.fullmatch(name.strip())):
                raise ValueError
            url = urlsplit(f"{parts['scheme'].removesuffix('+insecure')}://{parts['rest']}")
            if not url.hostname or url.port == 0:
                raise ValueError
        except ValueError:
            raise NoModelError(
                "`semantic.model` in the config must name an endpoint as MODEL@URL, "
                "such as nomic-embed-text@http://localhost:11434/v1."
            ) from None
        if "@" in url.netloc or url.query or url.fragment:
            raise NoModelError(
                f"The URL in `semantic.model` can hold no password or query. Put a key in {KEY_VARIABLE}."
            )
        self._is_local = _is_loopback(url.hostname)
        if parts["scheme"] == "http" and not self._is_local:
            raise NoModelError(
                f"Plain http would carry your text to {url.hostname} unencrypted. "
                "Use https in `semantic.model`, or write http+insecure:// to allow it."
            )
        self.model, self.host = parts["model"], url.netloc
        self._url = url.geturl().rstrip("/").removesuffix("/embeddings") + "/embeddings"

    def ask(self, texts: list[str], seconds: float, *, quote: bool = False) -> Vector:
        """A unit vector for each. `quote` puts the server's own words into an error: they may repeat the texts."""
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise EndpointError(f"{KEY_VARIABLE} has characters that no key has. Set it again.")
        headers = {"Content-Type": "application/json", "User-Agent": "vibemem"}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        request = urllib.request.Request(self._url, orjson.dumps({"model": self.model, "input": texts}), headers)
        # A socket's timeout bounds neither the look-up of a name nor an answer that trickles.
        answer: Future[tuple[int, bytes]] = Future()
        threading.Thread(target=self._post, args=(request, seconds, answer), daemon=True).start()
        try:
            status, body = answer.result(seconds)
        except TimeoutError:
            raise EndpointError(f"{self.host} did not answer within {seconds:g} s. Check the server.") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            raise EndpointError(f"{self.host} cannot be reached ({reason}). Check that the server runs.") from None
        if status != 200:
            words = body.decode(errors="replace") if quote and status not in (401, 403) else ""  # those show the key
            words = one_line(words.replace(key, "…") if key else words, 200)
            remedy = _REMEDIES.get(status) or _REMEDIES.get(status // 100, "Check the server, and try again.")
            kind = RejectedError if status in (400, 413, 422, 500) else EndpointError
            raise kind(f"{self.host} answered with status {status}{words and f' ({words})'}. {remedy}")
        return self._vectors(body, len(texts))

    def _post(self, request: urllib.request.Request, seconds: float, answer: Future[tuple[int, bytes]]) -> None:
        """With no handler for redirects, and with a proxy only where it can read nothing."""
        try:
            opener = urllib.request.OpenerDirector()
            opener.add_handler(urllib.request.HTTPHandler())
            opener.add_handler(urllib.request.HTTPSHandler())
            if request.type == "https" and not self._is_local:
                opener.add_handler(urllib.request.ProxyHandler())
            with opener.open(request, timeout=2 * seconds) as response:
                answer.set_result((response.status, response.read(_MOST_BYTES)))
        except Exception as error:  # it is raised again in the thread that waits
            answer.set_exception(error)

    def _vectors(self, body: bytes, count: int) -> Vector:
        with suppress(ValueError, TypeError, KeyError, AttributeError), np.errstate(over="ignore"):
            rows = sorted(orjson.loads(body)["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            if vectors.ndim == 2 and len(vectors) == count and vectors.size and np.isfinite(vectors).all():
                return unit(vectors)
        raise EndpointError(f"{self.host} did not answer with a vector for each text. Check the URL and the model.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
