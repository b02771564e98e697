"""Spellings of numbers, missing values and the types of columns."""

import random

import pytest


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("+1.5", 1.5),
        (".5", 0.5),
        ("5.", 5),
        ("1E3", 1000),
        ("−2", -2),
        ("1e−2", 0.01),
        ("1e-999", 0),
        ("4.9e-324", 5e-324),
        ("1,5", 1.5),
        ("-0,125", -0.125),
        ("1,5E+03", 1500),
        ("1234,567", 1234.567),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("1 234,5", 1234.5),
        ("1\u00a0234", 1234),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("\u200e-3", -3),
    ],
)
def test_spellings(reader, cell, value):
    assert reader.read(f"y\ta\n{cell}\t1\n").rows == [[value, 1]]


@pytest.mark.parametrize(
    "cell",
    [
        *["1.5x", "12%", "inf", "-Infinity", "1e999", "-", "??", "1.2.3", "1,23,4", "0x10"],
        *["1e", "+-1", "1 2", "..", "5,", "nan(1)", "2024-03-09", "#DIV/0!"],
    ],
)
def test_anything_else_among_numbers_is_an_error(reader, cell):
    message = reader.error(f"y;a\n1;2\n3;{cell}\n5;6\n")
    assert message.startswith(f'standard input, line 3, column 2 (a): "{cell}" is not a')


@pytest.mark.parametrize("cell", ["(3)", "3-", "inf", "#DIV/0!", "<5", "-$-5", "$1e999"])
def test_a_column_of_dressed_numbers_does_not_pass_for_text(reader, cell):
    assert "line 2, column 2 (a)" in reader.error(f"y;a\n1;{cell}\n2;{cell}\n")


@pytest.mark.parametrize("uses", "an")
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.3%", "-0.7%", "NA", "100%"], [0.123, -0.007, None, 1]),
        (["12%"], [0.12]),
        (["1,5 %", "(2\u00a0%)"], [0.015, -0.02]),
        (["$1,200", "-$3.50", "$-2", "($4)", " $ (5) ", " $-  "], [1200, -3.5, -2, -4, -5, 0]),
        (["1.200 €", "−3,50 €", " -   € "], [1200, -3.5, 0]),
        (["R$ 1,5"], [1.5]),
        (["CHF 1'200.50", "CHF -3"], [1200.5, -3]),
        (["1 200,50 zł"], [1200.5]),
    ],
)
def test_a_column_in_one_format_holds_numbers(reader, cells, values, uses):
    text = "a;y\n" + "".join(f"{cell};1\n" for cell in cells)
    assert reader.read(text, uses=uses).column() == values


@pytest.mark.parametrize("uses", "an")
@pytest.mark.parametrize(
    ("cells", "line"),
    [
        (["12%", "1", "2"], 2),
        (["1", "$2", "3"], 3),
        (["1%", "2", "3%"], 3),
        (["$1", "2 €", "$3"], 3),
        (["$1", "$2", "$1.5", "$2,5", "$2.5"], 5),
        (["1"] * 1000 + ["1%"] * 2000, 1002),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_cell_whose_unit_is_the_odd_one_is_an_error(reader, cells, line, uses):
    text = "a;y\n" + "".join(f"{cell};1\n" for cell in cells)
    assert f"line {line}, column 1 (a)" in reader.error(text, uses=uses)


def test_a_unit_alone_is_text(reader):
    cells = ["$", "$$", "EUR", "-%", "$" + "x" * 70]
    assert reader.read("a,y\n" + "".join(f"{cell},1\n" for cell in cells)).column() == cells


def test_missing_values_are_counted_in_the_columns_used(reader):
    markers = ["", "NA", "N/A", "NaN", "null", "#N/A", "n/a", "NULL", "nan"]
    markers += ["#NV", "#N/D", "#Н/Д", "\\N", "<NA>", "-nan"]
    text = "id,y,name,unused\n0,1,Ann,\n" + "".join(f"0,{m},{m},{m}\n" for m in markers)
    table = reader.read(text, uses="aaa-")
    assert table.rows[1:] == [[0, None, None, None]] * len(markers)
    assert table.facts["missing"] == 2 * len(markers)


@pytest.mark.parametrize(
    ("separator", "cell"), [(",", '"1,234"'), (";", "1.234"), ("\t", "1.234"), ("\t", "1,234")]
)
def test_a_mark_that_nothing_settles_is_an_error(reader, separator, cell):
    text = f"y{separator}a\n1{separator}{cell}\n"
    message = reader.error(text)
    assert "line 2, column 2 (a)" in message
    assert "--decimal" in message
    readings = {reader.read(text, decimal=mark).rows[0][1] for mark in ("point", "comma")}
    assert readings == {1.234, 1234}


@pytest.mark.parametrize("text", ["y,a\n1,1.234\n", "y;a\n1;1,234\n"])
def test_the_mark_that_goes_with_the_separator_is_decimal(reader, text):
    assert reader.read(text).rows == [[1, 1.234]]


@pytest.mark.parametrize(("evidence", "value", "mark"), [("0.5", 1.234, "."), ("0,5", 1234, ",")])
def test_a_distant_cell_of_another_column_settles_the_mark(reader, evidence, value, mark):
    table = reader.read("y;a\n" + "1;2\n" * 3000 + "1.234;2\n" * 30_000 + f"1;{evidence}\n")
    assert table.column() == [1] * 3000 + [value] * 30_000 + [1]
    assert table.facts["decimal"] == mark


def test_text_has_no_say_in_the_mark(reader):
    assert reader.read("y;a;b\n1,234;0.5;x\n", uses="n-").column() == [1.234]


def test_the_cell_with_the_rarer_mark_is_the_error(reader):
    message = reader.error("y;a\n1.5;2,5\n3,5;4,5\n")
    assert 'line 2, column 1 (y): "1.5" is not a number with a decimal comma' in message


def test_type_follows_most_of_the_first_thousand_values(reader):
    assert "line 2, column 2" in reader.error("y,a\n" + "1,x\n" * 499 + "1,2\n" * 501)
    text = "y,a\n" + "1,2\n1,\n" * 499 + "1,x\n" * 501 + "1,2\n" * 2000
    assert set(reader.read(text).column(1)) == {"2", "x", None}


def test_late_text_never_changes_a_type(reader):
    assert "line 3002, column 2" in reader.error("y,a\n" + "1,2\n" * 3000 + "1,x\n" * 9000)


def test_codes_that_look_like_numbers_stay_text(reader):
    codes = ["097e9399", "68fd1e64", "12345678", "80e26c9b", "fb936136"]
    assert reader.read("code\n" + "\n".join(codes)).column() == codes


@pytest.mark.parametrize("mode", ["batches", "whole", "lines"])
@pytest.mark.parametrize(("cell", "value"), [("2.5", 2.5), ("x", "x"), ("13.3.2024", "2024-03-13")])
def test_an_empty_column_is_typed_when_its_values_come(reader, mode, cell, value):
    table = reader.read("y,a\n" + "1,\n" * 2500 + f"1,{cell}\n", mode=mode)
    assert table.column(1) == [None] * 2500 + [value]
    assert mode == "whole" or table.batches[0][1]["type"] == "numbers"


def test_a_column_that_begins_at_the_end_of_a_sample_gets_its_own(reader):
    filler = "1,,," + "x" * 1020 + "\n"
    text = "y,sparse,late,pad\n1,2,,x\n" + filler * 8100 + "1,,oops,x\n" + filler * 200
    assert "column 3 (late)" in reader.error(text + "1,,5,x\n" * 3, uses="aaa-")


def test_a_column_that_must_hold_numbers(reader):
    assert 'line 2, column 1 (y): "x" is not a number' in reader.error("y\nx\nz\n", uses="n")


def test_an_unused_column_is_never_read(reader):
    table = reader.read("y,a\n1,12%\n2,3/4/2024\n", uses="a-")
    assert table.batches[0][1] == {"name": "a", "type": "text", "cells": [None, None]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-5", "2.5"], [1, -5, 2.5]),
        (["1", "NA", "2.5", "x"], ["1", None, "2.5", "x"]),
        (["7", "007"], ["7", "007"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["9007199254740993"], ["9007199254740993"]),
        (["12%", "inf", "1,234"], ["12%", "inf", "1,234"]),
        (["3/4/2024", "4/4/2024"], ["3/4/2024", "4/4/2024"]),
        (["3/4/2024", "13/4/2024", "soon"], ["2024-04-03", "2024-04-13", "soon"]),
    ],
)
def test_a_label_loses_nothing_and_never_fails(reader, cells, values):
    text = "id;y\n" + "".join(f"{cell};1\n" for cell in cells)
    assert reader.read(text, uses="l").column() == values


def test_short_numbers_round_as_python_rounds_them(reader):
    draws = random.Random(0)
    cells = ["0.5", "-0", ".5", "-.5", "5.", "007", "999999999999999", "0.0000000000001"]
    for _ in range(5000):
        digits = "".join(draws.choices("0123456789", k=draws.randint(2, 16)))
        point = draws.randrange(1, len(digits))
        cells.append(f"{draws.choice(['', '-'])}{digits[:point]}.{digits[point:]}")
    table = reader.read("a,b\n" + "".join(f"{cell},{cell}\n" for cell in cells), uses="nn")
    assert table.column() == table.column(1) == [float(cell) for cell in cells]
