"""A decision server on a port of its own choosing, and clients for it."""

import contextlib
import csv
import http.client
import io
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from support import COMMAND, run

EXPERIMENT = "/v1/experiments/e"
ARMS = ["a", "b", "c"]
JSON = {"Content-Type": "application/json"}
MODEL = {"Content-Type": "application/octet-stream"}


class Reply(NamedTuple):
    status: int
    body: Any  # parsed, if it is JSON
    headers: http.client.HTTPMessage


class Client:
    """One connection. Its short forms check for success, and speak to the experiment `e`."""

    def __init__(self, port: int, token: str | None = None):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = JSON | ({"Authorization": f"Bearer {token}"} if token else {})

    def send(self, method: str, path: str, body: Any = None, headers: Any = None) -> Reply:
        """A header whose value is None is left out."""
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        given = {k: v for k, v in (self.headers | (headers or {})).items() if v is not None}
        self.connection.request(method, path, data, given)
        reply = self.connection.getresponse()
        content = reply.read()
        is_json = content and reply.headers["Content-Type"] == "application/json"
        return Reply(reply.status, json.loads(content) if is_json else content, reply.headers)

    def ok(self, method: str, path: str, body: Any = None, headers: Any = None) -> Any:
        reply = self.send(method, path, body, headers)
        assert reply.status == 200, reply
        return reply.body

    def decide(self, arms: Any = ARMS, **more: Any) -> Any:
        return self.ok("POST", f"{EXPERIMENT}/decide", {"arms": arms, **more})

    def reward(self, id: str, reward: float, **more: Any) -> str:
        body = {"id": id, "reward": reward, **more}
        return self.ok("POST", f"{EXPERIMENT}/reward", body)["status"]

    def put(self, **settings: Any) -> Any:
        return self.ok("PUT", EXPERIMENT, settings)

    def status(self) -> Any:
        """Without the age, so that two can be compared."""
        status = self.ok("GET", EXPERIMENT)
        status.pop("age_seconds", None)
        return status

    def model(self) -> bytes:
        return self.ok("GET", f"{EXPERIMENT}/model")

    def close_windows(self) -> Any:
        """Returns the status once all are closed. Later decisions get ten minutes."""
        self.put(window_seconds=0.001)
        wait_until(lambda: (now := self.status())["closed"] == now["decisions"])
        self.put(window_seconds=600)
        return self.status()


class Server(Client):
    def __init__(self, db: Path, *options: object, token: str | None = None, **variables: str):
        self.db = db
        self.process = subprocess.Popen(
            [COMMAND, "bandit", "serve", "--db", db, "--listen", "127.0.0.1:0", *map(str, options)],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        greeting = re.search(r"http://127.0.0.1:(\d+)", self.process.stdout.readline())
        assert greeting, self.process.communicate()
        self.url, self.port = greeting[0], int(greeting[1])
        super().__init__(self.port, token)

    def end(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self.process.stdout.closed:
            return
        self.connection.close()
        self.process.send_signal(how)
        self.process.communicate(timeout=60)
        assert self.process.returncode == (-how if how == signal.SIGKILL else 0)

    def kill(self) -> None:
        self.end(signal.SIGKILL)

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def export(self) -> list[dict[str, str]]:
        log = run("bandit", "export", "--db", self.db, "--experiment", "e", "-o", "-").stdout
        return list(csv.DictReader(io.StringIO(log)))


def query(db: Path, sql: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(sql, values).fetchall()


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def post_head(path: str, length: int) -> bytes:
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {length}\r\n\r\n"
    ).encode()


class Crowd:
    """Many connections that post at once, so that their requests share commits."""

    def __init__(self, server: Server, size: int = 50):
        self.sockets = [server.connect() for _ in range(size)]
        self.readers = [each.makefile("rb") for each in self.sockets]
        self.answered = 0  # with status 200

    def close(self) -> None:
        for each in self.readers + self.sockets:
            each.close()

    def post_each(self, action: str, bodies: list[Any], experiment: str = EXPERIMENT):
        """Yields each body's status and reply. Raises OSError if the server goes away."""
        for start in range(0, len(bodies), len(self.sockets)):
            wave = [json.dumps(body).encode() for body in bodies[start : start + len(self.sockets)]]
            for each, data in zip(self.sockets, wave, strict=False):
                with contextlib.suppress(ConnectionError):  # its reply will be missing
                    each.sendall(post_head(f"{experiment}/{action}", len(data)) + data)
            # One connection may have been closed while those after it are still answered.
            in_step = True
            for reader in self.readers[: len(wave)]:
                reply = self.read_reply(reader)
                self.answered += reply is not None and reply[0] == 200
                in_step = in_step and reply is not None
                if in_step:
                    yield reply
            if not in_step:
                raise ConnectionResetError

    @staticmethod
    def read_reply(reader) -> tuple[int, Any] | None:
        with contextlib.suppress(ConnectionError):
            head = b"".join(iter(lambda: reader.readline().strip(b"\r\n"), b""))
            length = re.search(rb"Content-Length: (\d+)", head)
            if length and len(content := reader.read(int(length[1]))) == int(length[1]):
                return int(head[9:12]), json.loads(content)
        return None

    def post(self, action: str, bodies: list[Any], experiment: str = EXPERIMENT) -> list[Any]:
        replies = list(self.post_each(action, bodies, experiment))
        assert {status for status, _ in replies} <= {200}, replies
        return [body for _, body in replies]
