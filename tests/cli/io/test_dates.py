"""Spellings of dates, and the order of day and month."""

from datetime import datetime, timedelta

import pytest

from support import run


def table_of(cells) -> str:
    return "date;y\n" + "".join(f"{cell};1\n" for cell in cells)


def times(reader, *cells: str, uses: str = "t", **options: str) -> list:
    return reader.read(table_of(cells), uses=uses, **options).column()


def test_iso_is_left_as_written(reader):
    cells = ["1968Q4", "2024-03", "2024-W09", "2024-03-09T14:05:30.25+0100", "2024-03-09 24:00"]
    assert times(reader, *cells) == cells


def test_times_may_be_numbers(reader):
    assert times(reader, "9", "10", "2024.5", "1.5708") == [9, 10, 2024.5, 1.5708]


@pytest.mark.parametrize("uses", "ta")
@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        *(
            (cell, "2024-03-13")
            for cell in [
                *["13/03/2024", "3/13/2024", "13.3.2024", "13. 3. 2024", "13-03-24", "3/13/24"],
                *["2024/03/13", "2024-3-13", "2024.03.13", "13 Mar 2024", "13-MAR-24"],
                *["13Mar2024", "Mar 13, 2024", "Wednesday, March 13th, 2024", "2024-Mar-13"],
                *["2024. 3. 13.", "13.3.2024.", "2024年3月13日", "2024년 3월 13일"],
            ]
        ),
        *((cell, "2024-03") for cell in ["Mar 2024", "March 2024", "Mar-24", "03/2024", "2024M03"]),
        ("4 Sept 2024", "2024-09-04"),
        ("31/12/69", "1969-12-31"),
        ("5/5/2024", "2024-05-05"),
        ("Q1 2024", "2024Q1"),
        ("2024 Q4", "2024Q4"),
        ("2024q1", "2024Q1"),
        ("2024m3", "2024-03"),
        ("13.3.2024 9.05", "2024-03-13 09:05"),
        ("13-MAR-24 02.05.30.250000 PM", "2024-03-13 14:05:30.250000"),
        ("13MAR2024:14:05:30", "2024-03-13 14:05:30"),
        ("13/03/2024 2:05 p.\u00a0m.", "2024-03-13 14:05"),
        ("Mar 13, 2024 at 2:05 PM", "2024-03-13 14:05"),
        ("2024/03/13 2:05:30 PM GMT+1", "2024-03-13 14:05:30+01"),
        ("2024/03/13 2:05:30 PM GMT+5:30", "2024-03-13 14:05:30+05:30"),
        ("2024/03/13 2:05:30 PM GMT-10", "2024-03-13 14:05:30-10"),
        ("2024-03-13 14:05:30 +0000 UTC", "2024-03-13 14:05:30+0000"),
        ("13/03/2024 9:05", "2024-03-13 09:05"),
        ("13.03.2024, 09:05:07,25", "2024-03-13 09:05:07.25"),
        ("13.03.2024 24:00", "2024-03-13 24:00"),
        ("3/13/2024 12:05 AM", "2024-03-13 00:05"),
        ("3/13/2024 12:05:30 PM", "2024-03-13 12:05:30"),
        ("3/13/2024 2:05\u202fpm", "2024-03-13 14:05"),
        ("3/13/2024 2 PM", "2024-03-13 14:00"),
        ("2024-03-13 09:05:00 UTC", "2024-03-13 09:05:00Z"),
        ("Wed, 13 Mar 2024 09:05:00 +0100", "2024-03-13 09:05:00+0100"),
    ],
)
def test_spellings(reader, cell, iso, uses):
    assert times(reader, cell, uses=uses) == [iso]


def test_month_and_year_with_a_point_is_a_date_only_as_a_time(reader):
    assert times(reader, "12.2023", "01.2024") == ["2023-12", "2024-01"]
    assert times(reader, "12.2023", uses="a") == [12.2023]


@pytest.mark.parametrize(
    "cell",
    [
        *["30/02/2024", "2023-02-29", "13/13/2024", "1.2.3", "Mar 24", "Q5 2024", "soon"],
        *["13/03/2024 25:00", "13/03/2024 14:05 PM", "13/03/2024 9:05 EST", "45000"],
    ],
)
def test_anything_else_in_the_time_column_is_an_error(reader, cell):
    message = reader.error(table_of(["2024-03-01", "2024-03-02", cell]), uses="t")
    assert f'line 4, column 1 (date): "{cell}" is not a date' in message


@pytest.mark.parametrize(
    ("second", "first", "order"),
    [("13/04/2024", "2024-04-03", "day first"), ("04/13/2024", "2024-03-04", "month first")],
)
def test_a_later_row_settles_the_order(reader, second, first, order):
    table = reader.read(table_of(["03/04/2024", second]))
    assert (table.column(), table.facts["date_order"]) == ([first, "2024-04-13"], order)


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%y %H:%M"])
def test_the_order_may_be_settled_many_batches_on(reader, form):
    moments = [datetime(2024, 1, 1) + timedelta(minutes=step) for step in range(20_000)]
    cells = [moment.strftime(form) for moment in moments]
    assert times(reader, *cells) == [moment.isoformat(" ", "minutes") for moment in moments]


def test_another_column_may_settle_the_order(reader):
    assert reader.read("from,to\n3/4/2024,3/14/2024\n").rows == [["2024-03-04", "2024-03-14"]]


@pytest.mark.parametrize("cells", [["03/04/2024", "04/04/2024"], ["24/03/09", "24/03/10"]])
def test_an_order_that_nothing_settles_is_an_error(reader, cells):
    message = reader.error(table_of(cells))
    assert "line 2, column 1 (date)" in message
    assert "--date-format" in message


def test_both_orders_in_one_file_are_an_error(reader):
    message = reader.error(table_of(["13/04/2024", "04/14/2024"]), uses="t")
    assert 'line 3, column 1 (date): "04/14/2024" has day and month in another order' in message


@pytest.mark.parametrize(
    ("form", "cell", "iso"),
    [
        ("%m/%d/%Y", "03/04/2024", "2024-03-04"),
        ("%d/%m/%Y", "03/04/2024 2:05 PM", "2024-04-03 14:05"),
        ("%d/%m/%Y", "2024-03-04", "2024-03-04"),
        ("%y/%m/%d", "24/03/09", "2024-03-09"),
        ("%Y%m%d", "20240309", "2024-03-09"),
        ("%Y%m", "202403", "2024-03"),
        ("%Y-%d-%m", "2024-03-04", "2024-04-03"),
        ("%d.%m.%Y %Hh%M %z", "3.4.2024 9h05 -0330", "2024-04-03 09:05-03:30"),
    ],
)
def test_a_given_format(reader, form, cell, iso):
    assert times(reader, cell, date_format=form) == [iso]


@pytest.mark.parametrize("cell", ["04/13/2024", "03/04/24"])
def test_a_date_that_does_not_fit_the_given_format_is_an_error(reader, cell):
    message = reader.error(table_of([cell]), uses="t", date_format="%d/%m/%Y")
    assert "not a date in the form of --date-format" in message


@pytest.mark.parametrize("form", ["%s", "%m/%d/%Y %H:%M %Z"])
def test_a_format_that_would_lose_the_zone_is_refused(form):
    assert "neither %s nor %Z" in run("combine", "--date-format", form, status=2).stderr
