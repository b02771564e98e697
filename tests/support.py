"""What the Python tests share: where things are, and how to run the command."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BREGMAN_BUILD", REPOSITORY / "build")).resolve()
COMMAND = BUILD / "bregman"
SHARED = REPOSITORY.parent / "shared"
A_GIGABYTE = "-v 1000000"  # for `ulimit`; the sanitizers need far more addresses

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=f"{SHARED} is absent")


def run(
    *arguments: object,
    stdin: str | bytes = "",
    status: int = 0,
    cwd: Path | None = None,
    ulimit: str = "",
) -> subprocess.CompletedProcess[str]:
    """Run the command and check its exit status. Its output comes back as text."""
    words = [str(COMMAND), *map(str, arguments)]
    if ulimit:
        words = ["sh", "-c", f'ulimit {ulimit} && exec "$@"', "sh", *words]
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(words, input=data, capture_output=True, cwd=cwd, check=False)
    output, errors = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, f"{' '.join(words)} gave {done.returncode}:\n{errors}"
    return subprocess.CompletedProcess(words, done.returncode, output, errors)


def run_json(*arguments: object, stdin: str | bytes = "", cwd: Path | None = None) -> Any:
    """Run the command with --json, and return the object that it prints."""
    output = run(*arguments, "--json", stdin=stdin, cwd=cwd).stdout
    return json.loads(output, parse_constant=_refuse_constant)


def _refuse_constant(name: str) -> None:
    """Python reads NaN and Infinity, but JSON has neither."""
    raise AssertionError(f"the JSON holds {name}")
