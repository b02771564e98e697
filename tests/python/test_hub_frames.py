"""A hub's forecasts as one frame, with the column model_id."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bregman
from models.combine.hubs import KEYS, forecasts, target_data


def plain_forecasts():
    wide = forecasts().pivot(index=KEYS, columns="model_id", values="value").reset_index()
    table = wide.merge(target_data(), "left")
    result = bregman.combine(table, "observation", series="location", quantile="output_type_id")
    return pytest.approx(result.frame.forecast.to_numpy())


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_of_a_hub_needs_no_option(convert):
    rows = forecasts().astype({"output_type_id": str, "reference_date": "datetime64[s]"})
    rows = pd.concat([rows, rows[:4].assign(output_type="pmf", output_type_id="stable")])
    result = bregman.combine(convert(rows.reset_index(drop=True)), outcomes=convert(target_data()))
    assert result.left_out_rows == {"pmf": 4}
    assert set(result.frame["location"]) == {"01", "06"}
    assert pd.Series(result.frame["value"]).to_numpy() == plain_forecasts()


def test_a_combiner_goes_on_from_round_to_round():
    combiner, sent = bregman.Combiner(), []
    for week, rows in forecasts().groupby("reference_date"):
        sent.append(combiner.run(rows, target_data()[target_data().target_end_date < week]).frame)
    whole = pd.concat(sent)
    assert whole.dtypes.equals(forecasts().drop(columns="model_id").dtypes)
    assert whole.value.to_numpy() == plain_forecasts()


def test_a_refused_frame_leaves_nothing_behind():
    combiner = bregman.Combiner()
    with pytest.raises(ValueError, match="another forecast"):
        combiner.run(pd.concat([forecasts().assign(value=0), forecasts()]), target_data())
    assert combiner.run(forecasts(), target_data()).frame.value.to_numpy() == plain_forecasts()
