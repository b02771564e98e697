"""A small forecast hub."""

import functools
import itertools

import numpy as np
import pandas as pd

KEYS = ["reference_date", "target_end_date", "location", "output_type_id"]
LEVELS = [0.1, 0.5, 0.9]
WEEKS = list(pd.date_range("2024-01-06", periods=9, freq="7D").strftime("%Y-%m-%d"))
LOCATIONS = ["01", "06"]


@functools.cache
def target_data():
    rows = pd.DataFrame(itertools.product(WEEKS, LOCATIONS), columns=KEYS[1:3])
    return rows.assign(observation=np.random.default_rng(0).integers(90, 130, len(rows)))


@functools.cache
def forecasts():
    """One model joins late, and one skips a round, a location and a level."""
    random, rows = np.random.default_rng(1), []
    truth = target_data().set_index(KEYS[1:3]).observation
    models = {"a-good": 3, "b-late": 8, "c-patchy": 12}
    for model, week, horizon, place in itertools.product(models, range(8), (0, 1), LOCATIONS):
        if (model == "b-late" and week < 2) or (model == "c-patchy" and week == 4):
            continue
        middle = truth[WEEKS[week + horizon], place] + random.normal(0, models[model])
        task = (WEEKS[week], "wk inc", horizon, WEEKS[week + horizon], place)
        rows += [
            (model, *task, "quantile", level, round(middle + 20 * (level - 0.5), 2))
            for level in LEVELS
            if model != "c-patchy" or (place == "01" and level < 0.9)
        ]
    columns = "model_id reference_date target horizon target_end_date location output_type"
    return pd.DataFrame(rows, columns=[*columns.split(), "output_type_id", "value"])


def publish(root, rows):
    """Every second file has its columns in another order."""
    for i, ((model, week), part) in enumerate(rows.groupby(["model_id", "reference_date"])):
        folder = root / "model-output" / model
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "README.md").write_text("# About\n")
        (folder / f"metadata-{model}.csv").write_text("team,licence\nus,MIT\n")
        part = part.drop(columns="model_id").iloc[:, :: (-1) ** i]
        part.to_csv(folder / f"{week}-{model}.csv", index=False, na_rep="NA")
    (root / "model-output/README.md").write_text("# Submissions\n")
    (root / "auxiliary-data").mkdir(exist_ok=True)
    (root / "auxiliary-data/locations.csv").write_text("location,name\n01,A\n")
    return root
