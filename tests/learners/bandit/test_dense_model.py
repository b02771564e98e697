"""The contextual default, on each instruction set, against its definition in plain NumPy."""

import csv
import io
import subprocess

import numpy as np
import pytest
from scipy.special import expit

from support import COMMAND, run

ARMS, COLUMNS, ROUNDS = 3, 13, 300


def standardised(rows):
    """The last row, by the mean and deviation of all rows so far; then a 1."""
    deviation = np.nanstd(rows, axis=0)
    z = (rows[-1] - np.nanmean(rows, axis=0)) / np.where(deviation > 0, deviation, np.inf)
    return np.append(np.clip(np.nan_to_num(z), -5, 5), 1)


def expected_probabilities(context, log):
    weights, information = np.zeros((ARMS, COLUMNS + 1)), np.ones(ARMS)
    covariance = np.tile(np.diag([10 / COLUMNS] * COLUMNS + [1]), (ARMS, 1, 1))
    gap_weights, gap_precision = np.zeros(ARMS), np.zeros(ARMS)  # of the one column with blanks
    for t, row in enumerate(log):
        x, arm = standardised(context[: t + 1]), int(row["arm"])
        gap = np.isnan(context[t]).sum()
        logits = weights @ x + gap * gap_weights
        scores = expit(logits + 4 * expit(logits.max()) / np.sqrt(information))
        gaps = scores.max() - scores
        q = np.maximum(1 / (ARMS + 30 * np.sqrt(ARMS * (t + 1)) * gaps), 0.01 / ARMS)
        q[scores.argmax()] += 1 - q.sum()
        yield q[arm]

        score, u = expit(logits[arm]), covariance[arm] @ x
        curvature = max(score * (1 - score), 0.01)
        gap_step = gap / (gap_precision[arm] + 1 / 4)
        damping = 1 / (1 + curvature * (x @ u + gap_step))
        miss = 1 - float(row["cost"]) - score
        weights[arm] += damping * miss * u
        gap_weights[arm] += damping * miss * gap_step
        gap_precision[arm] += gap * curvature / 2
        covariance[arm] -= damping * curvature * np.outer(u, u)
        information[arm] += curvature


@pytest.mark.parametrize("kernels", ["portable", "avx2", "avx512"])
def test_probabilities_follow_the_definition_across_a_change_of_kernels(kernels, tmp_path):
    probe = [COMMAND, "play", "--kernels", kernels]
    if subprocess.run(probe, input=b"1,0\n", capture_output=True, check=False).returncode != 0:
        pytest.skip(f"this processor has no {kernels}")
    random = np.random.default_rng(0)
    context = random.uniform(-1, 1, (ROUNDS, COLUMNS))
    context[:2] = [[-1], [1]]  # so that the fences stand clear of every value from the start
    context[:, 5] = np.arange(ROUNDS) % 60 == 1  # rare enough to be clipped
    context *= 10.0 ** np.arange(-6, 7)
    classes = np.digitize(context[:, 0] * 1e6 + context[:, 12] / 1e6, [-0.4, 0.4])
    context[:, 3], context[5::7, 4] = 2, np.nan

    def play(start, end, *options):
        rows = [",".join(["class", *(f"x{i}" for i in range(COLUMNS))])]
        rows += [",".join(map(str, [classes[t], *context[t]])) for t in range(start, end)]
        options = ["--target", "class", "--arms", "0,1,2", "-o", "-", *options]
        written = run("bandit", "play", *options, stdin="\n".join(rows)).stdout
        return list(csv.DictReader(io.StringIO(written)))

    log = play(0, 100, "--kernels", "portable", "--save", tmp_path / "model")
    log += play(100, ROUNDS, "--kernels", kernels, "--load", tmp_path / "model")
    logged = [float(row["probability"]) for row in log]
    assert logged == pytest.approx(list(expected_probabilities(context, log)), rel=1e-7)
