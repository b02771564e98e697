"""Writes the files of tests/formats/2 with the build at hand. Once they are released, delete this.

Run it from tests/, as `python -m formats.write_version_2`.
"""

from pathlib import Path

from serving import Server
from support import run

KEPT = Path(__file__).with_name("2")
LOG = "id,arm,probability,reward,a\n1,a,0.5,1,3\n2,b,0.5,0,4\n3,b,0.5,1,9\n"
STATES = {
    "play": ("play", "a,b\n1,0\n0,1\n1,1\n"),
    "play-newton": ("play --rule newton:1,2 --set ball:1", "a,b\n1,0\n0,1\n1,1\n"),
    "combine": ("combine", "date,y,a,b\n2024-01-01,1,1,2\n2024-01-02,,2,4\n2024-01-03,2,1,3\n"),
    "portfolio": ("portfolio", "a,b\n10,20\n11,21\n12,19\n13,\n"),
    "learn": ("learn --format csv --loss squared", "y,a,b\n1.5,1,2\n0,2,1\n3,4,4\n"),
    "learn-classes": ("learn --format csv", "y,a,b\nu,1,2\nv,2,1\nw,4,4\n"),
    "bandit": ("bandit play --rewards", "a,b\n1,0\n0,1\n1,0\n"),
    "bandit-context": ("bandit learn --format csv", LOG),
}


def write_database(path):
    path.unlink(missing_ok=True)
    server = Server(path)
    for id in "xy":
        server.decide(["a"], id=id)
    server.reward("x", 1)
    server.reward("x", 20, event="sale")
    server.close_windows()
    server.reward("y", 3, event="sale")
    server.decide(["a", "b"], id="open", context={"city": "x"})
    server.end()


if __name__ == "__main__":
    KEPT.mkdir(exist_ok=True)
    for name, (command, rows) in STATES.items():
        run(*command.split(), "-", "--save", KEPT / f"{name}.bregman", stdin=rows)
    write_database(KEPT / "decisions.db")
