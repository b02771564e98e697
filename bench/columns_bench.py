"""Raw tables with text, blanks, ids and dates, learned with no options, beside scikit-learn."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from linear_data import skip_without_data, summary_of
from measure import DATA, print_table

FILES = DATA.parent / "cases" / "files"


def batch_auc(name: str, encoder: Any, columns: str | list[str]) -> float:
    frame = pd.read_csv(FILES / name)
    model = make_pipeline(encoder, LogisticRegression(max_iter=1000))
    return float(cross_val_score(model, frame[columns], frame.y, scoring="roc_auc").mean())


def batch_loss_on_dates() -> float:
    def read(name: str) -> tuple[Any, Any]:
        frame = pd.read_csv(FILES / name, parse_dates=["date"])
        parts = {"weekday": frame.date.dt.weekday, "month": frame.date.dt.month}
        return pd.DataFrame(parts | {"shop": frame.shop == "a"}), frame.y

    X, y = read("dates-test.csv")
    model = HistGradientBoostingRegressor().fit(*read("dates-train.csv"))
    return float(mean_squared_error(y, model.predict(X)))


def rows(model: Path) -> Iterator[list[str]]:
    def saved(train: str, test: str) -> Any:
        summary_of("learn", FILES / train, "--save", model)
        return summary_of("predict", model, FILES / test)

    name = "free-text.csv"
    ours = summary_of("learn", FILES / name)["auc"]
    theirs = batch_auc(name, CountVectorizer(binary=True), "review")
    yield [name, "progressive AUC", f"{ours:.3f}", "0.98 or more", f"{theirs:.3f}"]
    name = "informative-missing.csv"
    ours = saved(name, name)["auc"]
    theirs = batch_auc(name, SimpleImputer(add_indicator=True), ["income"])
    yield [name, "the saved model's AUC", f"{ours:.3f}", "0.84 or more", f"{theirs:.3f}"]
    name = "numeric-ids.csv"
    ours = summary_of("learn", FILES / name)["auc"]
    theirs = batch_auc(name, OneHotEncoder(handle_unknown="ignore"), ["product_id"])
    yield [name, "progressive AUC", f"{ours:.3f}", "0.87 or more", f"{theirs:.3f}"]
    ours, theirs = saved("dates-train.csv", "dates-test.csv")["mean_loss"], batch_loss_on_dates()
    yield ["dates-test.csv", "the saved model's loss", f"{ours:.1f}", "16 or less", f"{theirs:.1f}"]


def main() -> None:
    skip_without_data()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Raw columns. scikit-learn's are encoded by hand; its AUC is cross-validated.",
            ["File", "Figure", "Bregman", "Target", "scikit-learn"],
            rows(Path(folder) / "model"),
        )


if __name__ == "__main__":
    main()
