"""Separators, titles, headers and totals."""

import pytest

BODY = "2024-03-01,1.5,2\n2024-03-02,3,4\n"
CLEAN = "date,y,a\n" + BODY
ROWS = [["2024-03-01", 1.5, 2], ["2024-03-02", 3, 4]]


@pytest.mark.parametrize("mode", ["batches", "lines"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Sales\n\n" + CLEAN,
        "Sales,,\n,,\n" + CLEAN,
        "Sales, north\n" + CLEAN,
        '"Sales" by day\n' + CLEAN,
        "# Exported: 2024-03-09\n# Source: a, b, c\n" + CLEAN,
        "Source:,Acme,\n\n" + CLEAN,
        "When,Values,\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "# " + CLEAN,
        "\n \n,,\n" + CLEAN + "\n,,\n \n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\r\r\n"),
        "date,y,a,\n" + BODY,
        "date,y,a\n" + BODY.replace("\n", ",\n"),
    ],
)
def test_the_table_is_found(reader, text, separator, mode):
    table = reader.read(text.replace(",", separator), mode=mode)
    assert (table.names, table.rows) == (["date", "y", "a"], ROWS)
    assert table.facts["separator"] == separator


@pytest.mark.parametrize(
    "titles", ["Exported,2024-03-09\nRows,2\n", "Report\n2024-03-09\n", "Year:,2024,final\n"]
)
def test_titles_may_hold_values(reader, titles):
    table = reader.read(titles + CLEAN)
    count = titles.count("\n")
    assert table.rows == ROWS
    assert table.facts["skipped"] == {str(line + 1): "title" for line in range(count)}
    assert table.facts["header_line"] == count + 1


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("y;a;b\n1,5;1,25;2\n", [[1.5, 1.25, 2]]),
        ("1,5;2,5\n", [[1.5, 2.5]]),
        ("0,5;1,5;3\n2,5;3,5;4\n", [[0.5, 1.5, 3], [2.5, 3.5, 4]]),
        ("Ann\t0,5\t1,5\nBob\t2,5\t3,5\n", [["Ann", 0.5, 1.5], ["Bob", 2.5, 3.5]]),
        ("city,tags\nOslo,a;b;c\nRome,d;e;f\n", [["Oslo", "a;b;c"], ["Rome", "d;e;f"]]),
        ("id,tags\nAnn,x|y|1\nBob,z|w|2\n", [["Ann", "x|y|1"], ["Bob", "z|w|2"]]),
        ('y;"a;b"\n1,5%;2,5%\n3,5%;4,5%\n', [[0.015, 0.025], [0.035, 0.045]]),
        ("Price, EUR\ty\n1,5 €\t2,5 €\n", [[1.5, 2.5]]),
        ("name|y\nAnn|1,5\nBob|2,5\n", [["Ann", 1.5], ["Bob", 2.5]]),
        ("my room,y\nroom 101,1\n", [["room 101", 1]]),
        ("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", [[1, 2], [3, 4]]),
        ("1 234\n2 345\n", [[1234], [2345]]),
        ("start time\n2024-03-01 14:05\n", [["2024-03-01 14:05"]]),
        ("Sales, 2024\nname;y\nAnn;1,5\n", [["Ann", 1.5]]),
        ("Name, first;Price, EUR\nDoe, J;1,5\n", [["Doe, J", 1.5]]),
        ("id,arms\n1,a;10;20;30\n2,b;10;20;30\n", [[1, "a;10;20;30"], [2, "b;10;20;30"]]),
        ("y,\ta\n1,\t2\n", [[1, 2]]),
        ("y\ta\tb\n1,5\t\t2\n", [[1.5, None, 2]]),
        ('"n";"y"\n"x";1;\n', [["x", 1]]),
        ("sep=|\ny|a\n1|2\n", [[1, 2]]),
        ("1,5\n2,5\n", [[1, 5], [2, 5]]),
        ("y\n1,5\n2\n", [[1.5], [2]]),
        ('y\n"1,5"\n"2,5"\n', [[1.5], [2.5]]),
    ],
)
def test_the_separator_is_told_from_marks_inside_cells(reader, text, rows):
    assert reader.read(text).rows == rows


def test_one_column_with_decimal_commas_or_two_below_a_title(reader):
    text = "y\n1,5\n2,5\n"
    assert "--decimal comma or --separator comma" in reader.error(text)
    assert reader.read(text, decimal="comma").rows == [[1.5], [2.5]]
    assert reader.read(text, separator="comma").rows == [[1, 5], [2, 5]]
    assert "--decimal" in reader.error("y\n950\n1,000\n")


@pytest.mark.parametrize(("name", "mark"), [("tab", "\t"), ("|", "|"), ("space", "  ")])
def test_a_named_separator(reader, name, mark):
    assert reader.read(f'y{mark}a\n"1"{mark}2,5\n', separator=name).rows == [[1, 2.5]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2\n3,4\n", [None, None]),
        ("Title\n1,2,3\n", [None, None, None]),
        ("NA,NA\n3,4\n", [None, None]),
        ("0,1,2\n0.5,0.5,1\n", [None, None, None]),
        ("Ann,1\nBob,2\n", [None, None]),
        ("y\n1\n", ["y"]),
        ("Title\n\ny\n1\n", ["y"]),
        (",y\n0,1.5\n", ["", "y"]),
        (",0,1\n0,1.5,2.5\n", ["", "0", "1"]),
        ("y,1,2\n5,6,7\n", ["y", "1", "2"]),
        ("date,0.1,0.9\n2024-03-01,1,2\n", ["date", "0.1", "0.9"]),
        ("name,2023,2024\nAnn,1,2\n", ["name", "2023", "2024"]),
        ("Ann,2023,2024\nBob,1999,2004\n", [None, None, None]),
        ("name,2024-01,2024-02\nAnn,1,2\n", ["name", "2024-01", "2024-02"]),
        ("# a, b, c, d\ny,a\n1,2\n", ["y", "a"]),
        ("y,NA,inf,5%\n1,2,3,4\n", ["y", "NA", "inf", "5%"]),
        ("y,a,\n1,2,3\n", ["y", "a", ""]),
        ("a,b,\nx,y,z\n", ["a", "b", ""]),
        ("y,a,y\n1,2,3\n", ["y", "a", "y"]),
        ('"two\nlines",a\n1,2\n', ["two\nlines", "a"]),
    ],
)
def test_the_header_is_recognised(reader, text, names):
    assert reader.read(text).names == names


def test_a_mistyped_first_row_is_not_taken_for_a_header(reader):
    message = reader.error("1,2x,3\n4,5,6\n")
    assert "line 1, column 2" in message
    assert "--header yes or --header no" in message


@pytest.mark.parametrize(
    ("text", "cause"), [("2023,2024\n1.5,2\n", "years"), ("0,1,2\n0.5,0.5,1.5\n", "pandas")]
)
def test_numbers_that_could_be_names_are_an_error(reader, text, cause):
    assert cause in reader.error(text)


def test_the_header_option(reader):
    assert reader.read("Title\n2023,2024\n1.5,2\n", header="yes").names == ["2023", "2024"]
    assert reader.read("a,b\nc,d\n", header="no").rows == [["a", "b"], ["c", "d"]]


def test_data_is_not_skipped_as_a_title(reader):
    assert reader.read("1,,\n2,3,4\n").rows == [[1, None, None], [2, 3, 4]]
    assert reader.read("s,y\n\nx,NA\n\nz,1\n").rows == [["x", None], ["z", 1]]
    assert "line 2, column 1" in reader.error("1,2\nx,y\n3,4\n")
    assert "a row of units" in reader.error("y,a\n3,4\nkg,kg\n5,6\n")


@pytest.mark.parametrize("text", ["", "\n\n", ",,\n", "\ufeff", "sep=;\n"])
def test_an_empty_file_has_no_columns(reader, text):
    assert reader.read(text).batches == [[]]


def test_a_header_alone_has_columns_and_no_rows(reader):
    table = reader.read("y;a\n")
    assert (table.names, table.rows) == (["y", "a"], [])


@pytest.mark.parametrize(
    ("closing", "line"),
    [
        ("Total,4.5,6\n,,\n", 4),
        ("Gesamtergebnis,4.5,6\n", 4),
        ("合計,4.5,6\n", 4),
        (",Total,6\n", 4),
        ("Total,4.5,6\n\nAll provisional\n", 4),
        (",,\nFigures are provisional,,\nSource: Acme,,\n", 5),
        ("Source: Acme, Bolt, Core, and others\nAll provisional\n", 4),
        ("# end\n", 4),
        ("\x1a", 4),
    ],
)
def test_closing_totals_and_notes_are_left_out(reader, closing, line):
    table = reader.read(CLEAN + closing, uses="t")
    assert (table.rows, min(table.facts["skipped"])) == (ROWS, str(line))


@pytest.mark.parametrize(
    "text",
    [
        "text,y\ngood film,1\n\nbad film,\n",
        "city,y,a\nOslo,1,2\nNew York,,\n",
        "city,y,a\nOslo,1,2\n\nRome,,\n",
        "city,y,a\n\nOslo,1,2\n\nNew York,,\n",
        "city,y,a\nOslo,1,2\n# 1,3,4\n",
        "city,y,a\nNote: x,,\nOslo,1,2\n",
    ],
)
def test_data_is_not_left_out_as_a_note(reader, text):
    assert len(reader.read(text).rows) == 2


@pytest.mark.parametrize("rest", ["Ro", "# a note\nRome,3\n", "\n3\n", "# note\n" * 200], ids=len)
def test_a_short_row_that_is_no_closing_note_is_an_error(reader, rest):
    assert "a cell is missing" in reader.error("city,y\nOslo,1\n" + rest)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_joined_files_repeat_their_header(reader, mark):
    assert reader.read((mark + CLEAN) * 3).rows == ROWS * 3


def test_a_last_row_is_no_note_if_an_earlier_row_is_like_it(reader):
    assert len(reader.read("text,y\nNote: a,\nb,1\nNote: c,\n").rows) == 3


def test_data_may_look_like_the_header(reader):
    assert reader.read("0,1\n1,0\n0,1\n", header="yes").rows == [[1, 0], [0, 1]]
    assert reader.read("y,n\nn,y\ny,n\n").rows == [["n", "y"], ["y", "n"]]


EXPORTS = {
    "Excel, German": "\ufeffy;a\r\n1.234,5;2\r\n-0,25;#NV\r\n;\r\n",
    "Excel, French": "y;a\r\n1\u202f234,50 €;2\r\n-0,25 €;#N/A\r\n",
    "Excel, accounting": 'y,a\r\n" $1,234.50 ",2\r\n $(0.25),\r\n',
    "Excel, Unicode text": "y\ta\r\n1234.5\t2\r\n-0.25\t\r\n".encode("utf-16"),
    "Google Sheets, German": 'y,a\r\n"1.234,50",2\r\n"-0,25",',
    "R write.csv2": '"";"y";"a"\n"1";1234,5;2\n"2";-0,25;NA\n',
    "R write.table": '"y" "a"\n"1" 1234.5 2\n"2" -0.25 NA\n',
    "R write.table, tabs": '"y"\t"a"\n"1"\t1234.5\t2\n"2"\t-0.25\tNA\n',
    "pandas": ",y,a\n0,1234.5,2.0\n1,-0.25,\n",
    "NumPy": "# y a\n1.2345e+03 2.0000e+00\n-2.5000e-01 nan\n",
    "PowerShell": '#TYPE System.Data.DataRow\r\n"y","a"\r\n"1234,5","2"\r\n"-0,25",\r\n',
    "psql": "   y    | a \n--------+---\n 1234.5 | 2\n  -0.25 |  \n(2 rows)\n\n",
    "SQLite": "y|a\n1234.5|2\n-0.25|\n",
    "MySQL": "y\ta\n1234.5\t2\n-0.25\t\\N\n",
    "sqlcmd": "y     ,a\r\n------,---\r\n1234.5,  2\r\n  -.25,NULL\r\n\r\n(2 rows affected)\r\n",
}


@pytest.mark.parametrize("program", EXPORTS)
def test_what_programs_export(reader, program):
    table = reader.read(EXPORTS[program])
    assert table.names in (["y", "a"], ["", "y", "a"])
    assert [row[-2:] for row in table.rows] == [[1234.5, 2], [-0.25, None]]


@pytest.mark.parametrize(
    "body", ["Total,,1\nNorth,,2\n", "Total,,1\nTotal,,2\n", "North,2024-03,1\nTotal,2024-03,2\n"]
)
def test_a_series_may_be_called_total(reader, body):
    table = reader.read("series,date,y\n" + body)
    assert (table.column(2), table.facts["skipped"]) == ([1, 2], {})


def test_dashes_with_a_cell_for_each_column_are_data(reader):
    table = reader.read("text,y\n---,\ngood,+\n---,-\n-----\nbad,-\n")
    assert table.rows == [["---", None], ["good", "+"], ["---", "-"], ["bad", "-"]]


@pytest.mark.parametrize("row", ["1,Drama|Comedy|1995|120\n", "Ann|1,5\n"])
def test_without_a_header_bars_and_commas_leave_doubt(reader, row):
    assert "by ',' or by '|': say which with --separator" in reader.error(3 * row, header="no")
