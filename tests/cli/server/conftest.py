from contextlib import ExitStack

import pytest

from serving import Crowd, Server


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
def server(start):
    return start()


@pytest.fixture
def crowd(server):
    crowd = Crowd(server)
    yield crowd
    crowd.close()
