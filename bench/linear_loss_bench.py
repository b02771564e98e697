"""The loss of untuned linear models, beside tuned Vowpal Wabbit and scikit-learn's batch fit."""

import random
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from linear_data import LOSSES, SETS, VW, skip_without_data, summary_of
from measure import print_table, run_program

RATES = [2.0**power for power in range(-5, 21)]
FINER = [0.625, 0.75, 1.25, 1.5]  # around the best of those
VW_DEFAULT_RATE = 0.5
PENALTIES = [1e-3, 1e-2, 0.1, 1, 10, 100]
COPIES = {
    "a9a": ["a9a.libsvm"],
    "criteo": ["criteo.csv", "--target", "Label", "--ignore", "Id"],
    "housing": ["housing.csv", "--target", "median_house_value"],
    "trump": ["trump.csv", "--target", "five_thirty_eight"],
    "segment": ["segment.csv", "--target", "category"],
}


def lines_of(name: str) -> list[str]:
    return (SETS / f"{name}.vw").read_text().splitlines(keepends=True)


def vw_loss(name: str, rate: float) -> float:
    words = [*VW, "-d", str(SETS / f"{name}.vw"), "-l", str(rate)]
    label = "average loss"
    if LOSSES[name] != "squared":
        words += ["--loss_function", "logistic"]
    if LOSSES[name] == "softmax":
        classes = {line.split()[0] for line in lines_of(name)}
        words += ["--oaa", str(len(classes)), "--probabilities"]
        label = "average multiclass log loss"
    log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    return float(re.findall(rf"{label} = (\S+)", log)[0])


def progressive_rows() -> Iterator[list[str]]:
    ratios = []
    for name, loss in LOSSES.items():
        ours = summary_of("learn", SETS / f"{name}.vw", "--loss", loss)["mean_loss"]
        theirs = {rate: vw_loss(name, rate) for rate in RATES}
        rate = min(theirs, key=lambda rate: theirs[rate])
        theirs |= {rate * factor: vw_loss(name, rate * factor) for factor in FINER}
        rate = min(theirs, key=lambda rate: theirs[rate])
        ratios.append(ours / theirs[rate])
        copy = ""
        if name in COPIES:
            file, *options = COPIES[name]
            other = summary_of("learn", SETS / file, "--loss", loss, *options)["mean_loss"]
            copy = f"{other / ours - 1:+.2%}"
        figures = [f"{figure:.4g}" for figure in (ours, theirs[VW_DEFAULT_RATE], theirs[rate])]
        yield [name, loss, *figures, f"{rate:g}", f"{ratios[-1]:.3f}", copy]
    yield ["geometric mean", "", "", "", "", "", f"{geometric_mean(ratios):.3f}", ""]


def features_of(line: str) -> dict[str, float]:
    words = (word.partition(":") for space in line.split("|")[1:] for word in space.split()[1:])
    return {name: float(value or 1) for name, _, value in words}


def batch_loss(lines: list[str], cut: int, loss: str) -> float:
    """The best of several penalties, chosen on the held-out rows themselves."""
    labels = [float(line.split()[0]) for line in lines]
    rows: Any = DictVectorizer().fit_transform(map(features_of, lines))
    rows.indices, rows.indptr = rows.indices.astype("int32"), rows.indptr.astype("int32")
    scaler = MaxAbsScaler()
    if rows.shape[1] < 200:
        rows, scaler = rows.toarray(), StandardScaler()
    rows = scaler.fit(rows[:cut]).transform(rows)
    losses = []
    for penalty in PENALTIES:
        if loss == "squared":
            fit = Ridge(penalty).fit(rows[:cut], labels[:cut])
            losses.append(mean_squared_error(labels[cut:], fit.predict(rows[cut:])))
        else:
            fit = LogisticRegression(C=1 / penalty, max_iter=500).fit(rows[:cut], labels[:cut])
            losses.append(log_loss(labels[cut:], fit.predict_proba(rows[cut:])))
    return float(min(losses))


def saved_rows(folder: Path) -> Iterator[list[str]]:
    def learned(lines: list[str], loss: str, name: str) -> Path:
        (folder / "train.vw").write_text("".join(lines))
        summary_of("learn", folder / "train.vw", "--loss", loss, "--save", folder / name)
        return folder / name

    for name, loss in LOSSES.items():
        lines = lines_of(name)
        random.Random(0).shuffle(lines)
        cut = len(lines) * 4 // 5
        (folder / "test.vw").write_text("".join(lines[cut:]))
        shards = [learned(lines[first:cut:8], loss, f"shard{first}") for first in range(8)]
        summary_of("merge", *shards, "--save", folder / "merged")
        ours, merged = (
            summary_of("predict", model, folder / "test.vw")["mean_loss"]
            for model in (learned(lines[:cut], loss, "whole"), folder / "merged")
        )
        batch = batch_loss(lines, cut, loss)
        yield [name, f"{ours:.4g}", f"{batch:.4g}", f"{ours / batch:.3f}", f"{merged / ours:.3f}"]


if __name__ == "__main__":
    print_table(
        "100 million rows of one count near 2²⁴, whose effect changes sign halfway",
        ["Bound", "Its tangents in long doubles", "Late loss over the truth's"],
        [[f"{figure:.6g}" for figure in run_program("long_run")]],
    )
    skip_without_data()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_table(
        "Progressive loss of `learn`, untuned, beside Vowpal Wabbit",
        ["Data", "Loss", "Bregman", "VW", "VW tuned", "Its rate", "Ratio", "CSV or LIBSVM copy"],
        progressive_rows(),
    )
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            "The saved model's loss on the last 20% of shuffled rows",
            ["Data", "Bregman", "scikit-learn", "Ratio", "8 shards merged, over one pass"],
            saved_rows(Path(scratch)),
        )
