"""The table writer, fed by the reader and checked with Python's csv and float."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def written_by_python(rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def read_by_python(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), strict=True))


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=50))
def test_numbers_are_the_shortest_that_read_back(reader, numbers):
    written = reader.rewrite("".join(f"{number:.17e}\n" for number in numbers))
    assert written.split() == [repr(number).removesuffix(".0") for number in numbers]


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.text(st.sampled_from("a ,;\t\"'\n\r=é")), min_size=1, max_size=5))
def test_text_reads_back(reader, texts):
    rows = [["y", "name"], *(["1", f"[{text}]"] for text in texts)]
    assert read_by_python(reader.rewrite(written_by_python(rows))) == rows


def test_round_numbers_and_missing_cells(reader):
    assert reader.rewrite("y,a,b\n1e5,NA,x\n0.50,2,null\n") == "y,a,b\n100000,,x\n0.5,2,\n"


def test_a_lone_missing_cell_keeps_its_row(reader):
    assert read_by_python(reader.rewrite("y\n1\nNA\n2\n")) == [["y"], ["1"], [""], ["2"]]


@pytest.mark.parametrize("text", ["=1+2", "+A1", "-2+3", "@SUM(A1,A2)", "\r=1", "-inf", '="x"'])
def test_no_formula_comes_alive(reader, text):
    source = written_by_python([["y", text], [1, text]])
    written = reader.rewrite(source, uses="al", header="yes")
    assert read_by_python(written) == [["y", f"'{text}"], ["1", f"'{text}"]]


def test_signed_numbers_among_labels_are_left_alone(reader):
    text = "id\nx\n-5\n+1.50\n-1e3\na=b\n"
    assert reader.rewrite(text, uses="l") == text
