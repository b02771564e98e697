"""A file that holds two tables is an error that names the second."""

import pytest

FIRST = ",a,b\n200101,1.5,2\n200102,3,4\n"


@pytest.mark.parametrize(
    ("second", "named"),
    [
        ("\n  Annual\n,a,b\n2001,5,6\n\nCopyright 2003\n", "Annual"),
        (",,\nAnnual returns,,\n,a,b\n2001,5,6\n", "Annual returns"),
        ("\nAnnual\nin per cent\n\nyear,a,b,c\n2001,5,6,7\n", "Annual"),
        ("\nyear,c,d\n2001,5,6\n", "year,c,d"),
    ],
)
def test_a_second_table_is_named_with_its_line(reader, second, named):
    assert f'line 5: a second table begins here, with "{named}' in reader.error(FIRST + second)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (FIRST + "\n" + FIRST, 4),
        (FIRST + "\nMade by hand\nAll rights reserved\n", 2),
        ("name,city,n\nann,rome,1\n\nbob,oslo,\ncy,bern,3\n", 3),
        ("name,city\nann,rome\n\nbob,oslo\n1,bern\n", 3),
    ],
)
def test_an_empty_line_alone_begins_no_table(reader, text, rows):
    assert len(reader.read(text).rows) == rows
