"""Who may call the server, and its limits. Every server here listens on loopback."""

import json
import os
import signal
import socket
import stat
import time

import pytest

from serving import ARMS, EXPERIMENT, post_head, query, wait_until
from support import run

DECIDE = f"{EXPERIMENT}/decide"
OFFER = {"arms": ARMS}


def fail_to_serve(db, *options, status=1):
    return run("bandit", "serve", "--db", db, *options, status=status).stderr


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "0:0", "192.0.2.1:0"])
def test_an_open_address_needs_a_token(tmp_path, address):
    """The database cannot be made, so even without the check nothing would listen."""
    message = fail_to_serve(tmp_path / "absent/x.db", "--listen", address, status=2)
    assert "needs a token" in message


@pytest.mark.parametrize("address", ["8080", ":80", "localhost", "127.0.0.1:65536", "x.invalid:1"])
def test_an_address_is_numbers_and_a_port(tmp_path, address):
    assert "such as" in fail_to_serve(tmp_path / "absent/x.db", "--listen", address, status=2)


def test_a_port_in_use_is_named(server, tmp_path):
    assert "in use" in fail_to_serve(tmp_path / "x.db", "--listen", f"localhost:{server.port}")


def test_the_file_must_be_named():
    assert "--db is missing" in run("bandit", "serve", status=2).stderr
    assert "follows no option" in run("bandit", "serve", "x.db", status=2).stderr


@pytest.mark.parametrize("text", [b"", b" \n", b"two words", b"x" * 5000, "word".encode("utf-16")])
def test_a_bad_token_never_means_no_token(tmp_path, text):
    (tmp_path / "token").write_bytes(text)
    message = fail_to_serve(tmp_path / "absent/x.db", "--token-file", tmp_path / "token")
    assert "must hold a token" in message


def test_a_token_file_that_cannot_be_read_is_named(tmp_path):
    for path, cause in [(tmp_path / "typo", "No such file"), (tmp_path, "Is a directory")]:
        assert f"{path}: {cause}" in fail_to_serve(tmp_path / "absent/x.db", "--token-file", path)


@pytest.mark.parametrize("source", ["file", "variable"])
def test_the_token_guards_all_that_tells_or_changes_anything(start, tmp_path, source):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    options = ["--token-file", tmp_path / "token"] if source == "file" else []
    server = start(*options, token="s3cret", BREGMAN_TOKEN="other" if options else "s3cret")
    server.ok("POST", DECIDE, OFFER, {"Host": "bandit.example", "X-Forwarded-For": "192.0.2.1"})
    paths = server.ok("GET", "/openapi.json")["paths"]
    calls = [(method, path) for path in paths for method in paths[path] if method != "parameters"]
    for wrong in [None, "Bearer ", "Bearer s3cre", "Bearer s3crets3cret", "Bearer other", "s3cret"]:
        for method, path in calls:
            reply = server.send(method.upper(), path.format(name="e"), {}, {"Authorization": wrong})
            assert reply.status == (200 if path in ["/healthz", "/openapi.json"] else 401)
    assert server.status()["decisions"] == 1


def test_a_web_page_cannot_drive_it(server):
    for host in [
        "evil.example",
        "localhost.evil.example:80",
        "127.0.0.1.evil.example",
        "0.0.0.0",
        "[::1",
        "[::1]x",
        "localhost:x",
        "x" * 100,
    ]:
        assert server.send("POST", DECIDE, OFFER, {"Host": host}).status == 403
        assert server.send("GET", "/metrics", None, {"Host": host}).status == 403
    for kind in [None, "text/plain", "text/plain; application/json", "multipart/form-data"]:
        assert server.send("POST", DECIDE, OFFER, {"Content-Type": kind}).status == 415
    asking = {"Origin": "https://evil.example", "Access-Control-Request-Method": "POST"}
    preflight = server.send("OPTIONS", DECIDE, None, asking)
    assert preflight.status == 405 and "Access-Control-Allow-Origin" not in preflight.headers
    assert server.send("POST", DECIDE, OFFER, {"X-Forwarded-For": "192.0.2.1"}).status == 403
    assert query(server.db, "SELECT * FROM events") == []
    for host in ["LOCALHOST", "localhost:9000", "[::1]:9000"]:
        kind = "Application/JSON; charset=utf-8"
        server.ok("POST", DECIDE, OFFER, {"Host": host, "Content-Type": kind})


def status_of(server, *lines, body=b""):
    with server.connect() as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        return int(connection.recv(12)[9:])


@pytest.mark.parametrize(
    ("version", "sign"),
    [
        ("1.0", "Connection: close"),  # all that a bare proxy_pass of nginx shows
        ("1.1", "X-Real-IP: 192.0.2.1"),
        ("1.1", "via: 1.1 proxy"),
        ("1.1", "X-Forwarded-Host: bandit.example"),
        ("1.1", "X-Forwarded-Proto: https"),
        ("1.1", "Forwarded: for=192.0.2.1"),
        ("1.1", "CF-Connecting-IP: 192.0.2.1"),
    ],
)
def test_without_a_token_any_sign_of_a_proxy_is_refused(start, version, sign):
    lines = [f"GET /v1/experiments HTTP/{version}", "Host: 127.0.0.1:8080"]
    server = start()
    assert (status_of(server, *lines), status_of(server, *lines, sign)) == (200, 403)
    server.end()
    assert status_of(start(BREGMAN_TOKEN="t"), *lines, sign, "Authorization: Bearer t") == 200


def test_a_target_in_absolute_form_is_served_and_names_the_host(server):
    for target, host, status in [
        ("http://localhost:8080/v1/experiments", "other.example", 200),
        ("HTTPS://[::1]/healthz?from=/", "localhost", 200),
        ("http://localhost", "localhost", 200),
        ("/v1/%65xperiments", "localhost", 200),
        ("/v1%2Fexperiments", "localhost", 404),
        ("http://other.example/v1/experiments", "localhost", 403),
        ("http://localhost@other.example/v1/experiments", "localhost", 403),
        ("http:///v1/experiments", "localhost", 403),
    ]:
        assert status_of(server, f"GET {target} HTTP/1.1", f"Host: {host}") == status, target


def test_blanks_around_a_value_are_no_part_of_it(start):
    line, server = "GET /v1/experiments HTTP/1.1", start()
    assert status_of(server, line, "Host:\t localhost:8080 \t") == 200
    server.end()
    server = start(BREGMAN_TOKEN="s3cret")
    for value, status in [("bearer  s3cret \t", 200), ("Bearer s3cret x", 401), ("Bearer  ", 401)]:
        assert status_of(server, line, "Host: x", f"Authorization: {value}") == status


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["Host: localhost", "Host: localhost"],
        ["Host: localhost", "Content-Length : 0"],
        ["Host: localhost", "Content-Length: 0", "Content-Length: 5"],
        ["Host: localhost", "Content-Length: 5", "Transfer-Encoding: chunked"],
        ["Host: localhost", "Transfer-Encoding: gzip"],
    ],
)
def test_a_head_that_can_be_read_in_two_ways_is_refused(server, lines):
    assert status_of(server, "GET /healthz HTTP/1.1", *lines, body=b"0\r\n\r\n") == 400


def test_only_its_owner_can_read_the_files(server, tmp_path):
    server.decide()
    run("bandit", "backup", "--db", server.db, "-o", tmp_path / "copy.db")
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_body_has_a_limit_however_it_comes(server):
    fitting = json.dumps(OFFER).encode().ljust(256 * 1024)
    for body, status in [(fitting, 200), (fitting + b" ", 413)]:
        assert server.send("POST", DECIDE, body).status == status
        assert server.send("POST", DECIDE, iter([body[:5], body[5:]])).status == status
    with server.connect() as connection:
        connection.sendall(post_head(DECIDE, 10**12))
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_arms_have_a_limit_over_an_experiments_life(server):
    for batch in range(10):
        server.decide([f"{batch}-{i}" for i in range(1000)])
    assert server.send("POST", DECIDE, {"arms": ["0-0", "new"]}).status == 409
    server.decide(["0-0", "9-9"])
    status = server.close_windows()
    assert (status["decisions"], len(status["arms"])) == (11, 10000)


def test_a_client_that_leaves_early_harms_nothing(server):
    data = json.dumps(OFFER).encode()
    for _ in range(20):
        with server.connect() as connection:
            connection.sendall(post_head(DECIDE, len(data)) + data[:-1])
            server.ok("GET", "/healthz")
        with server.connect() as connection:
            connection.sendall(post_head(DECIDE, len(data)) + data)
            connection.shutdown(socket.SHUT_RDWR)
    server.decide()
    assert 1 <= server.status()["decisions"] <= 21


def test_sigterm_does_not_wait_for_a_client_that_has_left(start, capfd):
    """While the server is paused, the last bytes and the end of the stream arrive together."""
    server = start()
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    for part in [b"", b'{"arms"']:
        with server.connect() as connection:
            connection.sendall(post_head(DECIDE, 100) + part)
    server.process.send_signal(signal.SIGCONT)
    server.decide()
    server.end()
    assert capfd.readouterr().err == ""


@pytest.mark.release_only
def test_sigterm_gives_up_on_a_request_that_never_ends(start_with_leap, capfd):
    server, sign = start_with_leap()
    with server.connect() as connection:
        connection.sendall(post_head(DECIDE, 100))
        server.decide()
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.send("GET", "/healthz").status == 503)
        sign.write_bytes(bytes(10))
        server.end()
    assert capfd.readouterr().err == "bregman: gave up on 1 request after 10 s\n"


def test_sigterm_finishes_the_request_in_hand(server, start):
    data = json.dumps(OFFER).encode()
    with server.connect() as connection:
        connection.sendall(post_head(DECIDE, len(data)) + data[:5])
        server.decide()
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.send("GET", "/healthz").status == 503)
        time.sleep(0.3)
        connection.sendall(data[5:])
        assert connection.recv(12) == b"HTTP/1.1 200"
    server.end()
    assert start().status()["decisions"] == 2


def test_sigterm_under_load_stores_just_what_it_answered(server, crowd, start):
    with pytest.raises(ConnectionError):
        for _ in crowd.post_each("decide", [OFFER] * 100_000):
            if crowd.answered == 510:
                server.process.send_signal(signal.SIGTERM)
    server.end()
    assert start().status()["decisions"] == crowd.answered
