"""A frame's last row of totals is left out, as a file's is."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bregman

CLEAN = pd.DataFrame(np.random.default_rng(0).uniform(9, 11, (12, 3)).round(2), columns=[*"aby"])
KINDS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


def left_out():
    return pytest.warns(bregman.BregmanWarning, match="the last row, 12, holds the sums")


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_called_total_changes_nothing(kind):
    clean = {"date": [f"2024-01-{day:02}" for day in range(1, 13)], **CLEAN.to_dict("list")}
    last = {"date": "Total", **CLEAN.sum().to_dict()}
    summed = KINDS[kind]({name: [*cells, last[name]] for name, cells in clean.items()})
    for job, figure in (bregman.combine, "mean_loss"), (bregman.portfolio, "wealth"):
        with left_out():
            assert job(summed)[figure] == job(clean)[figure]


def test_a_total_in_the_index_changes_nothing():
    summed = CLEAN.copy()
    summed.loc["Total"] = CLEAN.sum()
    with left_out():
        result = bregman.combine(summed)
    assert result.frame.forecast.tolist() == bregman.combine(CLEAN).frame.forecast.tolist()
    assert result.frame.index.tolist() == CLEAN.index.tolist()
    with left_out():
        model = bregman.OnlineRegressor().fit(summed[["a", "b"]], summed.y)
    clean = bregman.OnlineRegressor().fit(CLEAN[["a", "b"]], CLEAN.y)
    assert model.predict(CLEAN[["a", "b"]]).tolist() == clean.predict(CLEAN[["a", "b"]]).tolist()


def test_small_numbers_that_add_up_by_chance_are_data():
    assert bregman.combine(pd.DataFrame({name: [1, 2, 3] for name in "aby"})).rounds == 3
