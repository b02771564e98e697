from contextlib import ExitStack

import pytest

from serving import Crowd, Server
from support import BUILD


@pytest.fixture(autouse=True)
def no_inherited_token(monkeypatch):
    monkeypatch.delenv("BREGMAN_TOKEN", raising=False)


@pytest.fixture
def start(tmp_path):
    """Starts a server, by default always on one file. Each must end well, and without leaks."""
    with ExitStack() as stack:

        def start(*options, db=tmp_path / "decisions.db", **more):
            server = Server(db, *options, **more)
            stack.callback(server.end)
            return server

        yield start


@pytest.fixture
def start_with_leap(start, tmp_path):
    """Also returns a file, whose size puts the server's time ahead. See leaping_clock.c."""

    def start_with_leap(variable="LEAPING_CLOCK"):
        sign, library = tmp_path / "leap", BUILD / "tests/libleaping_clock.so"
        sign.touch()
        return start(LD_PRELOAD=str(library), **{variable: str(sign)}), sign

    return start_with_leap


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def crowd(server):
    crowd = Crowd(server)
    yield crowd
    crowd.close()
