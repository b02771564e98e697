"""HTTP calls that end by a deadline, over connections that are kept alive.

Nothing here takes a lock, so a fork can come at any time. Nor does it know proxies or redirects.
"""

import contextlib
import http.client
import io
import os
import socket
import ssl
import threading
import time
import weakref
from concurrent.futures import Future, wait
from typing import Any
from urllib.parse import quote, urlsplit

IDLE_SECONDS = 10  # the server closes a connection after 15


def seconds_until(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("timed out")
    return left


def look_up(host: str, port: int, deadline: float) -> list[Any]:
    """The resolver has no timeout, so it gets a thread that can be left behind."""
    found: Future[list[Any]] = Future()

    def ask() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:
            found.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not wait([found], seconds_until(deadline)).done:
        raise TimeoutError(f"timed out looking up {host}")
    return found.result()


class Reader(io.RawIOBase):
    """A socket as http.client reads it. Its own timeout would start anew with each byte."""

    def __init__(self, connection: socket.socket, deadline: float):
        self.connection, self.deadline = connection, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.connection.settimeout(seconds_until(self.deadline))
        return self.connection.recv_into(buffer)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)


def close_all(idle: list[tuple[socket.socket, int, float]]) -> None:
    with contextlib.suppress(IndexError):
        while True:
            idle.pop()[0].close()


class Connections:
    """One for each call that is under way at once."""

    def __init__(self, url: str, token: str | None):
        parts = urlsplit(url)
        has_more = "@" in parts.netloc or parts.query or parts.fragment or " " in url
        if parts.scheme not in ("http", "https") or not parts.hostname or has_more:
            raise ValueError("the url must be like http://localhost:8080, with at most a path")
        self.tls = ssl.create_default_context() if parts.scheme == "https" else None
        self.host, self.port = parts.hostname, parts.port or (443 if self.tls else 80)
        self.prefix = quote(parts.path.rstrip("/"), safe="/%")
        self.headers = f"Host: {parts.netloc.encode('idna').decode()}\r\n"
        if token is not None:
            token = token.strip()
            if not token or not all("!" <= letter <= "~" for letter in token):
                raise ValueError("the token must be one word of ASCII characters")
            self.headers += f"Authorization: Bearer {token}\r\n"
        self.idle: list[tuple[socket.socket, int, float]] = []  # with its process, and since when
        weakref.finalize(self, close_all, self.idle)

    def close(self) -> None:
        close_all(self.idle)

    def connect(self, deadline: float) -> socket.socket:
        addresses = look_up(self.host, self.port, deadline)
        while True:
            family, kind, protocol, _, address = addresses.pop(0)
            with contextlib.ExitStack() as unless_made:
                try:
                    made = unless_made.enter_context(socket.socket(family, kind, protocol))
                    made.settimeout(seconds_until(deadline) / (1 + len(addresses)))
                    made.connect(address)
                except OSError:
                    if addresses:
                        continue
                    raise
                made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                if self.tls:
                    made.settimeout(seconds_until(deadline))
                    made = self.tls.wrap_socket(made, server_hostname=self.host)
                unless_made.pop_all()
                return made

    def take(self, deadline: float) -> socket.socket:
        with contextlib.suppress(IndexError):
            while True:
                connection, process, since = self.idle.pop()
                if process == os.getpid() and time.monotonic() < since + IDLE_SECONDS:
                    return connection
                connection.close()
        return self.connect(deadline)

    def call(self, method: str, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        """The reply's status and body. Raises OSError or HTTPException if there is none."""
        head = f"{method} {self.prefix}{path} HTTP/1.1\r\n{self.headers}"
        if body:
            head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        connection = self.take(deadline)
        try:
            unsent = memoryview(f"{head}\r\n".encode() + body)
            while unsent:
                connection.settimeout(seconds_until(deadline))
                unsent = unsent[connection.send(unsent) :]
            reader: Any = Reader(connection, deadline)
            with http.client.HTTPResponse(reader) as reply:
                reply.begin()
                content = reply.read()
        except BaseException:
            connection.close()
            self.close()  # a server that has restarted knows none of the others either
            raise
        if reply.will_close:
            connection.close()
        else:
            self.idle.append((connection, os.getpid(), time.monotonic()))
        return reply.status, content
