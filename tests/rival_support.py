"""A run that is caught in the middle, for another to race against."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import COMMAND


@contextmanager
def holding(*words: str, cwd: Path) -> Iterator[None]:
    """Keep `play` waiting for its second row. It has played one round, and then ends well."""
    pipe = subprocess.PIPE
    command = [str(COMMAND), *words, "-", "-o", "-"]
    with subprocess.Popen(command, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe) as held:
        assert held.stdin and held.stdout
        held.stdin.write(b"0,1\n")
        held.stdin.flush()
        assert held.stdout.readline()
        yield
        errors = held.communicate()[1]
        assert held.returncode == 0, errors
