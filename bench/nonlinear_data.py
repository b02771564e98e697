"""The tables on which `learn --nonlinear` is measured, as frames with the label in `y`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from measure import DATA

Loader = Callable[[], Any]


def from_csv(name: str, target: str) -> Loader:
    return lambda: pd.read_csv(DATA / name).rename(columns={target: "y"})


def from_vw(name: str) -> Loader:
    def read(line: str) -> dict[str, Any]:
        label, *words = (word for word in line.split() if not word.startswith("|"))
        numbers = {key: float(value) for key, value in (w.split(":") for w in words if ":" in w)}
        return {"y": float(label)} | numbers | {w.split("=")[0]: w for w in words if "=" in w}

    return lambda: pd.DataFrame(map(read, (DATA / "learn" / name).read_text().splitlines()))


def from_river(name: str) -> Loader:
    def load() -> Any:
        from river import datasets

        features, labels = zip(*getattr(datasets, name)(), strict=True)
        return pd.DataFrame(features).add_prefix("x_").assign(y=np.array(labels, int))

    return load


def from_scikit_learn(name: str) -> Loader:
    def load() -> Any:
        from sklearn import datasets

        return getattr(datasets, name)(as_frame=True).frame.rename(columns={"target": "y"})

    return load


def from_statsmodels(name: str, target: str) -> Loader:
    def load() -> Any:
        from statsmodels import datasets

        return getattr(datasets, name).load_pandas().data.rename(columns={target: "y"})

    return load


# The constants of the method were chosen on these.
TUNED: dict[str, tuple[str, Loader]] = {
    "housing": ("squared", from_csv("learn/housing.csv", "median_house_value")),
    "bike": ("squared", from_vw("bike.vw")),
    "elec": ("logistic", from_vw("elec.vw")),
    "segment": ("softmax", from_csv("learn/segment.csv", "category")),
    "satimage": ("softmax", from_csv("bandit/classes/satimage.csv", "label")),
    "pendigits": ("softmax", from_csv("bandit/classes/pendigits.csv", "label")),
    "wine": ("squared", from_csv("bandit/classes/wine.csv", "label")),
    "trump": ("squared", from_csv("learn/trump.csv", "five_thirty_eight")),
}
FURTHER: dict[str, tuple[str, Loader]] = {
    "letter": ("softmax", from_csv("bandit/classes/letter.csv", "label")),
    "digits": ("softmax", from_csv("bandit/classes/digits.csv", "label")),
    "dna": ("softmax", from_csv("bandit/classes/dna.csv", "label")),
    "bananas": ("logistic", from_river("Bananas")),
    "phishing": ("logistic", from_river("Phishing")),
    "diabetes": ("squared", from_scikit_learn("load_diabetes")),
    "breast cancer": ("logistic", from_scikit_learn("load_breast_cancer")),
    "randhie": ("squared", from_statsmodels("randhie", "mdvis")),
}


def shuffled(frame: Any) -> Any:
    return frame.iloc[np.random.default_rng(0).permutation(len(frame))]


def split(frame: Any) -> tuple[Any, Any]:
    """The rows to learn, and the last fifth."""
    cut = len(frame) * 4 // 5
    return frame.iloc[:cut], frame.iloc[cut:]
