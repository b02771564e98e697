"""A large file, which is played in parts if it can be, and many models that are seldom present."""

import numpy as np
import pytest
from scipy.optimize import linprog

from support import run

ROWS = 12_000


def large_table(fault):
    """Wide cells make it large without making it slow."""
    random = np.random.default_rng(0)
    cells = random.normal(size=(ROWS, 4)).round(3).astype(str).astype(object)
    times, series = np.arange(ROWS) // 3, np.arange(ROWS) % 3
    if fault == "a late row out of order":
        times[-5:-2] = 7
    elif fault == "one series after another":
        times, series = np.arange(ROWS) % 4000, np.arange(ROWS) // 4000
    elif fault == "a newcomer":
        cells[:2000, 1] = ""
    elif fault == "no more outcomes":
        cells[9000:, 0] = ""
    elif fault == "a bad cell":
        cells[-1, 2] = "oops"
    dates = np.datetime64("2000-01-01") + times
    rows = zip(dates, series, cells, strict=True)
    lines = (f"{date},s{name},{'x' * 430},{','.join(row)}\n" for date, name, row in rows)
    return "date,series,note,y,a,b,c\n" + "".join(lines)


@pytest.mark.parametrize(
    "fault",
    [
        None,
        "a late row out of order",
        "one series after another",
        "a newcomer",
        "no more outcomes",
        "a bad cell",
    ],
)
def test_a_large_file_or_pipe_gives_what_one_does_that_is_read_whole(tmp_path, monkeypatch, fault):
    table = large_table(fault)
    assert len(table) > 5 << 20
    (tmp_path / "in.csv").write_text(table)
    outputs = ["-o", "out", "--weights-out", "weights", "--trace", "trace", "--save", "state"]
    words, status = ["combine", "--ignore", "note", "--json", *outputs], int(fault == "a bad cell")
    found = []
    for source, text, room in ("in.csv", None, "."), ("-", table, "."), ("-", table, "absent"):
        monkeypatch.setenv("TMPDIR", str(tmp_path / room))  # a pipe without a copy is read whole
        done = run(*words, source, stdin=text, status=status, cwd=tmp_path)
        files = [] if status else [(tmp_path / name).read_bytes() for name in outputs[1::2]]
        found.append([done.stdout, done.stderr.replace("standard input", "in.csv"), *files])
    for filed, piped, whole in zip(*found, strict=True):
        assert hash(filed) == hash(piped) == hash(whole)  # such texts are slow to show


def least_absolute_loss(errors):
    """Of a mix, by a linear programme whose columns are scaled to a like size."""
    (rows, width), scales = errors.shape, 1 / np.abs(errors).max(0)
    sides = np.block([[errors * scales, np.eye(rows), -np.eye(rows)], [scales, np.zeros(2 * rows)]])
    costs = np.r_[np.zeros(width), np.ones(2 * rows)]
    return linprog(costs, A_eq=sides, b_eq=np.r_[np.zeros(rows), 1]).fun / rows


@pytest.mark.parametrize("wild", [0, 1e30])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_the_baselines_of_sparse_models_are_those_of_the_filled_table(combine, loss, wild):
    random = np.random.default_rng(0)
    times, models = 120, 250
    y, x = random.normal(size=times), np.full((times, models), np.nan)
    for t in range(times):
        present = (t * 7 + np.arange(9)) % models
        x[t, present] = y[t] + random.normal(0, 0.2 + present / 100)
    if wild:
        x[50, 100] = wild
    sparse = [
        {"time": t, "y": y[t], "model": f"m{k}", "value": x[t, k]}
        for t, k in zip(*np.nonzero(~np.isnan(x)), strict=True)
    ]
    filled = np.where(np.isnan(x), np.nanmean(x, 1, keepdims=True), x)
    full = [
        {"time": t, "y": y[t]} | {f"m{k}": value for k, value in enumerate(row)}
        for t, row in enumerate(filled)
    ]
    ours = combine(sparse, f"--long model,value --loss {loss}").summary
    losses = np.abs(filled - y[:, None]) ** (2 if loss == "squared" else 1)
    expected = {f"m{k}": value for k, value in enumerate(losses.mean(0))}
    assert ours["expert_losses"] == pytest.approx(expected, rel=1e-9)
    theirs = combine(full, f"--loss {loss}").summary["baselines"]
    assert ours["baselines"]["best_fixed"] == pytest.approx(theirs["best_fixed"], rel=1e-6)
    if loss == "absolute":
        least = least_absolute_loss(filled - y[:, None])
        assert ours["baselines"]["best_fixed"] == pytest.approx(least, rel=1e-6)
