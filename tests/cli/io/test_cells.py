"""Quotes, line ends and the width of rows, with Python's csv as the oracle."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

# The brackets keep a cell from being blank, a number, a date or a mark for a missing value.
texts = st.text(st.sampled_from("ab1 ,;\t\"'\n\r\\é表")).map(lambda text: f"[{text}]")
numbers = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from([texts, numbers]), min_size=1, max_size=4))
    rows = draw(st.lists(st.tuples(*kinds), max_size=6))
    return [[index + 0.5, *row] for index, row in enumerate(rows)], len(kinds) + 1


@settings(deadline=None, max_examples=200, derandomize=True, database=None)
@given(
    table=tables(),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    mode=st.sampled_from(["batches", "whole", "lines"]),
)
def test_what_python_writes_is_read_back(reader, table, delimiter, quoting, mode):
    rows, width = table
    names = [f"c{index}" for index in range(width)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([names, *rows])
    result = reader.read(text.getvalue(), mode=mode)
    assert (result.names, result.rows) == (names, rows)


@settings(deadline=None, max_examples=200, derandomize=True, database=None)
@given(st.text(st.sampled_from('a",\n'), max_size=12))
def test_quotes_are_read_or_refused_as_strict_python_does(reader, tail):
    text = f"x,y\n1,{tail}"
    try:
        rows = [row for row in csv.reader(io.StringIO(text), strict=True) if any(row)]
    except csv.Error:
        rows = []
    if not rows or any(len(row) < 2 or any(row[2:]) for row in rows):
        assert "line" in reader.error(text, uses="-l", header="yes")
    else:
        expected = [row[1] or None for row in rows[1:]]
        assert reader.read(text, uses="-l", header="yes").column(1) == expected


@settings(deadline=None, max_examples=300, derandomize=True, database=None)
@given(
    pieces=st.lists(
        st.sampled_from([*'\n\n\r,,;\t" #:-.', "1", "1.234", "a", "NA", "Total", "3/4/24", "é"])
    ),
    mode=st.sampled_from(["batches", "lines"]),
)
def test_any_text_gives_a_table_or_an_error_with_its_line(reader, pieces, mode):
    done = reader.run("".join(pieces), mode=mode)
    assert done.returncode == 0 or done.stderr.startswith(b"standard input, line ")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_count_once(reader, end):
    assert reader.read(end.join(["y,a", "1,2", "", "3,4"])).rows == [[1, 2], [3, 4]]
    assert "line 5, column 1" in reader.error(end.join(["y,a", '1,"x', 'y"', "", "z,w"]))


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ('"x"," y "', ["x", "y"]),
        ('",",y', [",", "y"]),
        ('"x"",""y",""', ['x","y', None]),
        ('x", "y"', ['x"', "y"]),
        ('"""",y', ['"', "y"]),
    ],
)
def test_quotes_next_to_separators(reader, row, cells):
    assert reader.read(f"a,b\n{row}\n{row}\n", header="yes").rows == [cells, cells]


def test_a_quote_inside_a_cell_is_text(reader):
    assert reader.read('y,a\n1,5" disk\n2,a ""b\n').column(1) == ['5" disk', 'a ""b']


def test_blanks_around_cells_are_dropped(reader):
    table = reader.read(' y , "a" ,\tb\n 1\u00a0, " x, y " ,"\u00a02 "\n')
    assert (table.names, table.rows) == (["y", "a", "b"], [[1, "x, y", 2]])


@pytest.mark.parametrize("rest", ["", "\n5,6\n", '\n5,"six"\n'])
def test_a_quote_that_never_closes_is_an_error_where_it_opens(reader, rest):
    assert "line 3, column 2: a quote opens here" in reader.error('y,a\n1,2\n3,"4' + rest)


def test_a_broken_header_is_not_taken_for_a_title(reader):
    assert "line 1, column 1: a quote opens" in reader.error('"y,a\n1,2\n')
    assert "line 1, column 1: text follows" in reader.error('"y"x,a\n1,2\n')


def test_a_short_row_is_an_error(reader):
    assert "standard input, line 3: a cell is missing" in reader.error("y,a,b\n1,2,3\n1,2\n")
    assert "line 2: a cell is missing" in reader.error("y,a,b\n1,2\n")
    assert "line 2: a cell is missing" in reader.error("1,2\n3\n")


@pytest.mark.parametrize(
    "text",
    ["y,a\n1,2,3\n", "1,2\n1,2,3\n1,2,3\n", "1\n2,3\n", '"y","a"\n"x",1,5\n', '"y";"a"\nx;1;5\n'],
)
def test_a_long_row_is_an_error(reader, text):
    assert "line 2: too many cells" in reader.error(text)


def test_the_limit_on_columns(reader):
    assert len(reader.read(",".join("1" * 100_000)).names) == 100_000
    message = reader.error(",".join("1" * 100_001))
    assert "line 1: the row has more than the limit of 100000 columns" in message


def test_the_limit_on_a_line(reader):
    assert "line 2: the line is longer than the limit" in reader.error("y\n" + "1" * (17 << 20))


def test_a_long_cell_is_shortened_in_a_message(reader):
    message = reader.error("y\n1\n2\n" + "é" * 5000)
    assert f'"{"é" * 30}..." is not a number' in message


@pytest.mark.parametrize(
    ("cell", "place"),
    [("1,1", ", line 6, column 2 (a)"), ("1,-1", ", line 6"), ("-1,0", ", line 2, column 1 (y)")],
)
def test_the_caller_can_complain_about_a_place(reader, cell, place):
    text = 'Title\ny,a\n1,"two\nlines"\n\n3,x\n'
    assert reader.error(text, blame=cell) == f"standard input{place}: blamed"
    assert reader.error(text, blame="-1,-1") == "standard input: blamed"


def test_cells_end_wherever_their_separators_fall(reader):
    rows = [["x" * left, "-¬" * (right // 3), " z "] for left in range(1, 140) for right in (3, 60)]
    table = reader.read("a,b,c\n" + "".join(",".join(row) + "\n" for row in rows), header="yes")
    assert table.rows == [[a, b, "z"] for a, b, _ in rows]
