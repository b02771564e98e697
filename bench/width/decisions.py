"""Decisions, a call each. The server's floor is the same work through C, as many requests that do
nothing, and SQLite keeping their bodies."""

import http.client
import json
import socket
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import bregman
from measure import BUILD
from server_bench import EXPERIMENT, serving
from width import inputs
from width.jobs import as_dicts
from width.meters import SMALL, Gap, Job, Meter, in_c, small_and_large, timed

Call = tuple[str, str, Any]
Groups = Sequence[list[Call]]  # a group's calls are sent at once, each on its connection
AT_ONCE = 32
ARMS = [str(arm) for arm in range(inputs.ARMS)]
DELETE: Groups = [[("DELETE", EXPERIMENT, None)]]


def request(method: str, path: str, body: Any) -> bytes:
    text = json.dumps(body) if body else ""
    head = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(text)}"
    return f"{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{text}".encode()


def send(groups: list[list[bytes]], lines: list[socket.socket]) -> None:
    for group in groups:
        for line, text in zip(lines, group, strict=False):
            line.sendall(text)
        for reply in map(http.client.HTTPResponse, lines[: len(group)]):
            reply.begin()
            if (answer := reply.read()) and reply.status != http.HTTPStatus.OK:
                raise SystemExit(answer.decode())


def served(name: str, groups: Groups, after: Groups = ()) -> Meter:
    """The server's own CPU time, without that of the calls which these come `after`. Requests are
    written beforehand, as a slow client would spread them over many commits."""
    earlier, requests = ([[request(*call) for call in g] for g in some] for some in (after, groups))

    def read() -> float:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=BUILD))
            server = stack.enter_context(serving(folder))
            address = "127.0.0.1", int(server.url.rpartition(":")[2].strip("/"))
            count = max(map(len, earlier + requests))
            lines = [stack.enter_context(socket.create_connection(address)) for _ in range(count)]
            send(earlier, lines)
            clock = ~server.pid << 3 | 2  # as clock_getcpuclockid makes it on Linux
            start = time.clock_gettime(clock)
            send(requests, lines)
            return 1000 * (time.clock_gettime(clock) - start)

    return Meter(name, read)


def idle(groups: Groups) -> Meter:
    return served("/healthz", [[("GET", "/healthz", None)] * len(group) for group in groups])


def in_sqlite(groups: Groups, deleting: bool = False) -> Meter:
    bodies = [[(json.dumps(body),) for _, _, body in group] for group in groups]

    def insert(db: sqlite3.Connection) -> None:
        for group in bodies:
            with db:
                db.executemany("INSERT INTO log VALUES (?)", group)

    def read() -> float:
        with (
            tempfile.TemporaryDirectory(dir=BUILD) as folder,
            closing(sqlite3.connect(f"{folder}/db")) as db,
        ):
            start = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log(body)"
            took = timed("", lambda: insert(db.executescript(start).connection)).read()
            erase = "PRAGMA secure_delete=ON; DELETE FROM log; PRAGMA wal_checkpoint(TRUNCATE)"
            return timed("", partial(db.executescript, erase)).read() if deleting else took

    return Meter("SQLite erasing" if deleting else "SQLite inserting", read)


def in_groups(visits: Sequence[list[Call]], at_once: int = AT_ONCE) -> Groups:
    """Each visit's calls keep their order."""
    starts = range(0, len(visits), at_once)
    return [list(group) for at in starts for group in zip(*visits[at : at + at_once], strict=True)]


def visit(number: int, rewards: Sequence[dict[str, Any]] = ({},), **offer: Any) -> list[Call]:
    name, reward = f"v{number}", {"reward": int(number % 3 == 0)}
    decision: Call = "POST", f"{EXPERIMENT}/decide", {"id": name, "arms": ARMS} | offer
    return [
        decision,
        *(("POST", f"{EXPERIMENT}/reward", {"id": name} | reward | r) for r in rewards),
    ]


def slate(slots: int, number: int, **offer: Any) -> list[Call]:
    return visit(number, [{"slot": slot} for slot in range(min(slots, 3))], slots=slots, **offer)


# The calls of a visit, from its number and context; the slots; and how many visits are many.
VISITS: dict[str, tuple[Callable[[int, Any], list[Call]], int, int]] = {
    "": (lambda n, x: visit(n, context=x), 1, 5_000),
    ", nested": (lambda n, x: visit(n, context=inputs.nested(x)), 1, 2_000),
    ", slates": (lambda n, x: slate(3, n, context=x), 3, 2_000),
    ", units": (lambda n, x: visit(n, context=x, unit=f"u{n % 100 if n % 2 else n}"), 1, 2_000),
    ", summed rewards": (lambda n, x: visit(n, [{"event": e} for e in "abc"], context=x), 1, 2_000),
}


def decide(
    calls: Callable[[int, Any], list[Call]], slots: int, rows: int, _: Path
) -> Iterator[Gap]:
    def in_python() -> None:
        bandit = bregman.Bandit()
        for context, (_, best) in zip(contexts, known, strict=True):
            if slots == 1:
                decision = bandit.decide(ARMS, context=context)
                bandit.reward(decision.id, decision.arm == ARMS[best])
            else:
                page = bandit.decide(ARMS, context=context, slots=slots)
                for slot, arm in enumerate(page.arms):
                    bandit.reward(page.id, arm == ARMS[best], slot=slot)

    frame = inputs.tastes(rows).fillna(0)
    known = as_dicts(frame)
    visits = [calls(number, x) for number, (x, _) in enumerate(known)]
    contexts = [decision[2]["context"] for decision, *_ in visits]
    each = in_c("C, a row a call", frame, "decide-each", slots)
    if "unit" not in visits[0][0][2] and "event" not in visits[0][1][2]:  # the server's alone
        yield Gap(each, [in_c("C", frame, "feed", "bandit", "target=y", f"slots={slots}")])
        yield Gap(timed("Python, a row a call", in_python), [each])
    at_once = 1 if rows <= SMALL else AT_ONCE
    groups = in_groups(visits, at_once)
    yield Gap(served(f"HTTP, {at_once} at once", groups), [each, idle(groups), in_sqlite(groups)])


def closed(visits: Sequence[list[Call]]) -> Groups:
    settings = {"control": ARMS[0], "window_seconds": 0.01, "wait_seconds": 0}
    return [[("PUT", EXPERIMENT, settings)], *in_groups(visits)]


def lift(rows: int, folder: Path) -> Iterator[Gap]:
    looks: Groups = [[("GET", EXPERIMENT, None)]] * 300
    past = closed([visit(number) for number in range(rows)])
    yield Gap(served("HTTP, 300 of GET", looks, past), [idle(looks)])


def delete(rows: int, folder: Path) -> Iterator[Gap]:
    past = in_groups([visit(number, unit=f"u{number}") for number in range(rows)])
    yield Gap(served("HTTP", DELETE, past), [idle(DELETE), in_sqlite(past, deleting=True)])


def client(rows: int, folder: Path) -> Iterator[Gap]:
    """The caller's CPU time."""

    def ours(url: str) -> None:
        with bregman.Client(url, "bench", timeout=60) as line:
            for x in contexts:
                line.reward(line.decide(ARMS, x).id, 1)

    def by_hand(url: str) -> None:
        with closing(http.client.HTTPConnection(url[len("http://") :].strip("/"))) as line:
            for number, x in enumerate(contexts):
                for method, path, body in visit(number, context=x):
                    line.request(method, path, json.dumps(body).encode(), headers)
                    json.load(line.getresponse())

    def read(work: Callable[[str], None]) -> float:
        with tempfile.TemporaryDirectory(dir=BUILD) as place, serving(place) as server:
            return timed("", partial(work, server.url)).read()

    contexts = inputs.visitors(rows).fillna(0).to_dict("records")
    headers = {"Content-Type": "application/json"}
    yield Gap(Meter("Python", partial(read, ours)), [Meter("http.client", partial(read, by_hand))])


JOBS: dict[str, tuple[Job, int]] = {
    f"bandit decide{name}": (partial(decide, calls, slots), many)
    for name, (calls, slots, many) in VISITS.items()
} | {"lift": (lift, 3_000), "DELETE": (delete, 5_000), "`Client`": (client, 1_000)}


def slates(slots: int, arms: int) -> tuple[Groups]:
    offer = [str(arm) for arm in range(arms)]
    return (in_groups([slate(slots, number, arms=offer) for number in range(128)]),)


def deleting_one_of(experiments: int) -> tuple[Groups, Groups]:
    others = [[("POST", f"{EXPERIMENT}{n}/decide", {"arms": ARMS})] for n in range(experiments)]
    return DELETE, [*in_groups(others), *in_groups([visit(0)])]


def units(count: int, of: int) -> Groups:
    return closed([visit(number, unit=f"u{number % of}") for number in range(count)])


# What grows, its usual size, the calls of a given size with those before them, and the growth
# that they need.
GROWTH: list[tuple[str, int, Callable[[int], tuple[Groups, ...]], int]] = [
    ("slots, of 100 arms", 10, lambda n: slates(n, 100), 10),
    ("arms, for 5 slots", 50, lambda n: slates(5, n), 10),
    ("units", 500, lambda n: (units(n, n),), 10),
    ("visits and rewards of one unit", 500, lambda n: (units(n, 1),), 10),
    (
        "events of one decision",
        100,
        lambda n: (closed([visit(0, [{"event": f"e{i}"} for i in range(n)])]),),
        10,
    ),
    ("decisions at DELETE", 1_000, lambda n: (DELETE, units(n, n)), 10),
    ("other experiments at DELETE", 90, deleting_one_of, 10),
]


def grown(
    size: int, make: Callable[[int], tuple[Groups, ...]], need: int, _: Path
) -> Iterator[Gap]:
    usual, large = (served(f"{n:,}", *make(n)) for n in (size, 10 * size))
    yield Gap(large, [usual], need)


CASES = small_and_large(JOBS) | {
    f"growth of the server in {what}": partial(grown, size, make, need)
    for what, size, make, need in GROWTH
}
