"""The Arm build, under qemu, against this machine's. Only `make cross` runs it, hence its name."""

import random
import re
import shutil
import subprocess

import pytest

import serving
import support
from formats.test_kept_files import STATES
from support import BUILD, COMMAND, REPOSITORY, run, run_json

CROSS = BUILD / "cross"
KEPT = REPOSITORY / "tests/formats/1"
PROCESSORS = ["native", "arm"]


@pytest.fixture
def switch_to(monkeypatch, tmp_path):
    """Chooses the command that `run` and `Server` start."""
    emulated = tmp_path / "bregman"
    emulated.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L "{CROSS}/root" "{CROSS}/bregman" "$@"\n')
    emulated.chmod(0o755)

    def switch(processor):
        for module in support, serving:
            monkeypatch.setattr(module, "COMMAND", emulated if processor == "arm" else COMMAND)

    return switch


KERNELS = sorted(path.relative_to(REPOSITORY) for path in REPOSITORY.glob("src/**/*kernels.c"))


@pytest.mark.parametrize("source", KERNELS, ids=str)
def test_each_file_of_kernels_computes_on_neon_registers(source):
    built = CROSS / "src/CMakeFiles/bregman_kernels_portable.dir" / f"{source.relative_to('src')}.o"
    code = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", built], text=True)
    registers = re.findall(r"\tf(?:add|sub|mul|div|cm\w+|n?m(?:la|ls|add|sub))\t([vds])", code)
    assert registers.count("v") > len(registers) / 4  # the rest are d and s, for one number


def assert_alike(one, other, tolerance):
    """Kernels differ in the order of their sums, and in which products they round."""
    number = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
    assert number.split(one) == number.split(other) and len(one.splitlines()) > 1
    found, expected = (list(map(float, number.findall(text))) for text in (one, other))
    assert found == pytest.approx(expected, rel=tolerance, abs=tolerance)


def example(name, rows=1200):
    header, *lines = (REPOSITORY / f"examples/{name}.csv").read_text().splitlines(keepends=True)
    return header, lines[:rows]


def gradients():
    draw = random.Random(1).random
    return "", [",".join(f"{draw():.3f}" for _ in range(11)) + "\n" for _ in range(200)]


def words():
    """Bytes beyond ASCII are negative as x86's char, and not as Arm's."""
    draw, names = random.Random(2), ["é", "größe", "東京", "a", "Ünïcödé_long_name", "b"]
    rows = [draw.sample(names, 3) for _ in range(400)]
    return "", [f"{1 if 'é' in row else -1} |ñ {row[0]}:0.5 {row[1]} |x {row[2]}\n" for row in rows]


PLAY = ["descent", "strongly-convex:1", "newton:1,4", "drift", "optimistic", "leader"]
COMBINE = ["auto", "mean", "median", "ogd", "adahedge", "mlpol", "boa", "fixed-share"]
BANDIT = ["auto", "ogd", "exp3", "tsallis", "tracking", "thompson", "ucb", "greedy"]
# In a wide ball the steps are so long that rounding grows without limit, on any one processor too.
LINEAR = ["auto", "ogd --set ball:0.1", "adagrad", "ftrl"]
LEARN = "learn --format csv --shuffle no --passes 1"
JOBS = {
    **{f"play --set ball:1 --rule {rule}": gradients() for rule in PLAY},
    **{f"play --map {name}": gradients() for name in ["entropy", "tsallis", "log-barrier"]},
    "play --rule fixed-share": gradients(),
    "play --rule adagrad --set box:0,1": gradients(),
    "play --rule coin --set all": gradients(),
    **{f"combine --rule {rule}": example("seattle-temperature") for rule in COMBINE},
    "combine --interval 0.9 --delay 2": example("seattle-temperature"),
    **{f"portfolio --rule {rule}": example("share-prices") for rule in ["ons", "eg:0.05"]},
    **{f"{LEARN} --target digit --loss softmax --rule {r}": example("digits") for r in LINEAR},
    f"{LEARN} --target hours": example("tickets"),
    f"{LEARN} --target visits --nonlinear": example("doctor-visits", 8000),
    "learn --format vw -q ::": words(),
    **{f"bandit play --rewards --rule {rule}": example("headlines") for rule in BANDIT},
    "bandit play --target digit": example("digits"),
    "bandit learn --format csv": example("visits"),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_state_saved_on_either_processor_goes_on_alike_on_both(job, switch_to, tmp_path):
    header, rows = JOBS[job]
    first, rest = (header + "".join(part) for part in (rows[:-50], rows[-50:]))
    results = {}
    for saver in PROCESSORS:
        switch_to(saver)
        run(*job.split(), "--save", tmp_path / saver, stdin=first)
        for loader in PROCESSORS:
            switch_to(loader)
            done = run(*job.split(), "--load", tmp_path / saver, "-o", "-", stdin=rest)
            results[saver, loader] = done.stdout
    in_floats = "learn" in job or "--target" in job
    for saver in PROCESSORS:
        assert_alike(results[saver, "native"], results[saver, "arm"], 1e-4 if in_floats else 1e-9)
    # Over a whole run rounding can grow, most of all where a bandit divides by its own chances.
    assert_alike(results["native", "native"], results["arm", "arm"], 1e-4)


@pytest.mark.parametrize("name", STATES)
def test_a_state_of_the_first_release_goes_on_alike(name, switch_to, tmp_path):
    rounds, command, rows = STATES[name]
    results = []
    for processor in PROCESSORS:
        switch_to(processor)
        states = ["--load", KEPT / f"{name}.bregman", "--save", tmp_path / processor]
        results.append(run(*command.split(), *states, "-o", "-", stdin=rows).stdout)
        assert run_json("inspect", tmp_path / processor)["lifetime_rounds"] == rounds + 1
    assert_alike(*results, 1e-6)


def go_on_serving(db, switch_to):
    """Each processor serves a copy."""
    answers = []
    for processor in PROCESSORS:
        switch_to(processor)
        folder = shutil.copytree(db.parent, db.parent.with_name(processor))
        server = serving.Server(folder / db.name)
        try:
            answers.append((server.status()["decisions"], server.decide(context={"n": 1}, id="z")))
        finally:
            server.end()
    (count, answer), (other_count, other) = answers
    assert count == other_count > 0
    assert answer["arm"] == other["arm"]
    assert answer["probability"] == pytest.approx(other["probability"], rel=1e-4)


@pytest.mark.parametrize("saver", PROCESSORS)
def test_a_killed_servers_database_goes_on_alike(saver, switch_to, tmp_path):
    (tmp_path / "first").mkdir()
    switch_to(saver)
    server = serving.Server(tmp_path / "first/decisions.db")
    try:
        for i in range(200):
            answer = server.decide(context={"n": i % 3})
            server.reward(answer["id"], float(answer["arm"] == serving.ARMS[i % 3]))
            if i == 150:
                server.close_windows()
    finally:
        server.kill()
    go_on_serving(server.db, switch_to)


def test_a_database_of_the_first_release_goes_on_alike(switch_to, tmp_path):
    go_on_serving(shutil.copytree(KEPT, tmp_path / "first") / "decisions.db", switch_to)
