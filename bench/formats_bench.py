"""`learn` on one table as CSV and as Parquet, with the memory of the command and its converter."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import COMMAND, print_table

DUCKDB = Path(sys.executable).parent / "duckdb"
FEATURES = ", ".join(f"round(random(), 6) AS x{i}" for i in range(5))


def family(process: int) -> Iterator[int]:
    yield process
    for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
        yield from family(int(child))


def measure(path: Path) -> tuple[float, float, float]:
    """Seconds, and the peak megabytes of the command and of all the programs that it starts."""
    peaks: dict[int, int] = {}
    start = time.perf_counter()
    words = [str(COMMAND), "learn", str(path), "--quiet"]
    with subprocess.Popen(words, env={"PATH": str(DUCKDB.parent)}) as command:
        while command.poll() is None:
            try:
                for process in family(command.pid):
                    for line in Path(f"/proc/{process}/status").read_text().splitlines():
                        if line.startswith("VmHWM"):
                            peaks[process] = int(line.split()[1])
            except OSError:  # one has just ended
                pass
            time.sleep(0.01)
    if command.returncode != 0:
        raise SystemExit("the command failed")
    own = peaks.pop(command.pid)
    return time.perf_counter() - start, own / 1024, sum(peaks.values()) / 1024


def rows(folder: Path) -> Iterator[list[str]]:
    for count in (1_000_000, 10_000_000):
        features = f"SELECT {FEATURES} FROM range({count})"
        table = f"SELECT *, round(x0 - x1 + random(), 6) AS y FROM ({features})"
        query = f"COPY ({table}) TO 'table.parquet'; COPY (FROM 'table.parquet') TO 'table.csv'"
        subprocess.run([DUCKDB, "-init", "/dev/null", "-c", query], cwd=folder, check=True)
        for name in ("csv", "parquet"):
            seconds, own, others = measure(folder / f"table.{name}")
            yield [f"{count:,}", name, f"{seconds:.1f}", f"{own:.0f}", f"{others:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["Rows", "Format", "Seconds", "Peak MB", "The converter's"]
        print_table("learn, on six columns", header, rows(Path(folder)))


if __name__ == "__main__":
    main()
