"""A long table's doubles leave DuckDB by another writer than a short one's."""

import csv
import datetime
import random

from formats_support import write_parquet
from linear_support import results


def test_it_reads_as_the_same_table_in_csv_does(tmp_path):
    rng = random.Random(0)
    rows = [["id", "y", 'it\'s "x"', "town", "count"]]
    for row in range(10_000):
        x = rng.choice([None, float("nan"), 0.0, 1e-7, rng.gauss(0, 1), rng.gauss(0, 1)])
        day = datetime.date(2000, 1, 1) + datetime.timedelta(row)
        rows.append([day, rng.random(), x, rng.choice([None, "a,b", 'c"d']), rng.randrange(9)])
    with (tmp_path / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    paths = tmp_path / "table.csv", write_parquet(tmp_path / "table", rows)
    expected, got = (results("learn", "--id", "id", path) for path in paths)
    assert got == expected and len(got) == 10_000
