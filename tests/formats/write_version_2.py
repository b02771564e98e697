"""Writes the files of tests/formats/2 with the build at hand. Once they are released, delete this.

Run it from tests/, as `python -m formats.write_version_2`.
"""

import json
import math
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


def table(header, row, count):
    return [header, *(",".join(map(str, row(t))) for t in range(count))]


def wave(t, speed=1):
    return round(math.sin(speed * t), 3)


def day(t):
    return f"2024-{1 + t // 28:02}-{1 + t % 28:02}"


WAVES = table("a,b", lambda t: [wave(t), wave(t, 2)], 16)
# What version 1 lacked: a command, its options, and lines of which the last four come after saving.
FEATURES = {
    "drift": ("play", "--rule drift:2 --set ball:1", WAVES),
    "frank-wolfe": ("play", "--rule frank-wolfe --set l1:1", WAVES),
    "against": ("play", "--set box:0,inf,-1,1 --step constant:0.5 --against 1,0", WAVES),
    "hints": ("play", "--rule optimistic --hints next --set ball:1", WAVES),
    "values": (
        "play",
        "--rule two-point:20 --loss value --dim 2 --set ball:1",
        table("loss", lambda t: [wave(t)], 11),
    ),
    "intervals": (
        "combine",
        "--interval 0.8 --remember 4",
        table(
            "date,series,y,a,b",
            lambda t: [day(t // 2), "uv"[t % 2], wave(t), wave(t, 1.1), wave(t, 2)],
            40,
        ),
    ),
    "calibrated": (
        "combine",
        "--calibrate --remember 4",
        table(
            "date,quantile,y,a,b",
            lambda t: [day(t // 2), 0.1 + t % 2 * 0.8, wave(t // 2), t % 2 - 0.5, t % 2],
            40,
        ),
    ),
    "words": (
        "learn --format csv",
        "--text note",
        table(
            "y,when,note,size",
            lambda t: [wave(t), day(t), f"word{t % 3} word{t % 5}", t % 4 or ""],
            24,
        ),
    ),
    "tiles": (
        "learn --format csv",
        "--nonlinear --bits 10",
        table("y,a,b", lambda t: [wave(t) * wave(t, 2.3), wave(t), wave(t, 2.3)], 140),
    ),
    "slates": (
        "bandit play",
        "--rewards --slots 2 --delay 2",
        table("a,b,c", lambda t: [t % 2, int(t % 3 == 0), 0], 16),
    ),
}


def write_features(folder):
    """Each state, and beside it what the rows after it gave."""
    folder.mkdir(exist_ok=True)
    going_on = {}
    for name, (command, options, lines) in FEATURES.items():
        state = folder / f"{name}.bregman"
        before, after = ("\n".join(part) + "\n" for part in (lines[:-4], lines[:1] + lines[-4:]))
        run(*command.split(), *options.split(), "-", "--save", state, stdin=before)
        output = run(*command.split(), "-", "--load", state, "-o", "-", stdin=after).stdout
        going_on[name] = {"command": command, "rows": after, "output": output}
    (folder / "going-on.json").write_text(json.dumps(going_on, indent=1) + "\n")


def write_visitors(path):
    path.unlink(missing_ok=True)
    server = Server(path)
    server.put(control="a")
    for id in "first", "second":
        server.decide(["a"], id=id, unit="visitor")
        server.reward(id, 1)
    server.decide(["a", "b"], id="page", slots=2)
    server.reward("page", 1, slot=1)
    server.close_windows()
    server.put(paused="b")
    server.end()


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
    write_features(KEPT / "features")
    write_database(KEPT / "decisions.db")
    write_visitors(KEPT / "visitors.db")
