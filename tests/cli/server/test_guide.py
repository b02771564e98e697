"""The commands of docs/server.md and of the --help examples, with a free port for 8080."""

import json
import os
import re
import shlex
import subprocess

import pytest

from serving import query
from support import BUILD, REPOSITORY, run

pytestmark = pytest.mark.release_only

GUIDE = (REPOSITORY / "docs/server.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", GUIDE)


def start_as_shown(start, command):
    """Whatever address it shows, the server takes a free port on loopback."""
    words = shlex.split(command)
    assert words[0].endswith("bregman") and words[1:3] == ["bandit", "serve"]
    options = dict(zip(words[3::2], words[4::2], strict=True))
    options.pop("--listen", None)
    db = options.pop("--db")
    return start(*(word for pair in options.items() for word in pair), db=db)


def shell(script):
    variables = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}", "NO_PROXY": "*"}
    done = subprocess.run(["sh", "-ec", script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def shape(value):
    """Draws differ from run to run, and the figures with them."""
    return {key: shape(item) for key, item in value.items()} if isinstance(value, dict) else None


def test_the_guide_from_top_to_bottom(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server, printed = None, ""
    for language, text in BLOCKS:
        if language == "json":
            assert shape(json.loads(printed)) == shape(json.loads(text))
        elif language == "sh" and text.startswith("bregman bandit serve"):
            if server:
                server.end()
            server = start_as_shown(start, text)
        elif language == "sh":
            assert set(re.findall(r"\S+:\d{4}", text)) <= {"localhost:8080"}
            script = text.replace("localhost:8080", f"127.0.0.1:{server.port}")
            printed = shell(script.replace("curl ", "curl --fail "))
    assert json.loads(printed)["decisions"] == 1  # from the backup, with the token


def test_the_reference_names_every_table_and_column(server):
    reference = (REPOSITORY / "docs/server-reference.md").read_text(encoding="utf-8")
    section = reference.split("\n## The database\n")[1].split("\n## ")[0]
    sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    names = {name for row in query(server.db, sql) for name in row}
    assert "through" in names and names <= set(re.findall(r"`(\w+)`", section))


def test_the_units_command_starts(start, tmp_path):
    (unit,) = [text for language, text in BLOCKS if language == "ini"]
    (tmp_path / "token").write_text("s3cret")
    command = re.search(r"(?m)^ExecStart=((?:.*\\\n)*.*)", unit)[1].replace("\\\n", "")
    command = re.sub(r"%S/bregman|\$\{CREDENTIALS_DIRECTORY\}", str(tmp_path), command)
    assert start_as_shown(start, command).send("GET", "/metrics").status == 401


def test_the_proxy_passes_every_call_and_is_refused_without_a_token(server):
    (proxy,) = [text for language, text in BLOCKS if language == "nginx"]
    paths = [path for path in server.ok("GET", "/openapi.json")["paths"] if path.startswith("/v1")]
    assert all(path.startswith(re.search(r"location (\S+)", proxy)[1]) for path in paths)
    headers = dict.fromkeys(re.findall(r"proxy_set_header (\S+)", proxy), "192.0.2.1")
    assert server.send("GET", "/v1/experiments", None, headers).status == 403


def test_the_example_in_each_help_runs(start, tmp_path, monkeypatch):
    def example(command):
        return run("bandit", command, "--help").stdout.split("\nExample:\n")[1]

    monkeypatch.chdir(tmp_path)
    server = start_as_shown(start, example("serve"))
    server.ok("POST", "/v1/experiments/headline/decide", {"arms": ["a"]})
    assert shell(example("export")).startswith("Wrote 0 decisions")
    assert shell(example("backup")).startswith("Wrote 1 decision ")
