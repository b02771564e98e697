"""Writes one table in each format that the command reads."""

import csv
import datetime
import json
import zipfile
from xml.sax.saxutils import escape, quoteattr

import pyarrow
import pyarrow.parquet

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
KIND = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_jsonl(path, rows):
    objects = (dict(zip(rows[0], row, strict=True)) for row in rows[1:])
    path.write_text("".join(json.dumps(item, default=str) + "\n" for item in objects))
    return path


def write_parquet(path, rows):
    table = pyarrow.table({name: cells for name, *cells in zip(*rows, strict=True)})
    with path.open("wb") as file:
        pyarrow.parquet.write_table(table, file)
    return path


def _cell(place, value, styles):
    """A pair is a value and its display format."""
    value, shown = value if isinstance(value, tuple) else (value, None)
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, datetime.date):
        moment = datetime.datetime.fromisoformat(value.isoformat())
        value = f"{(moment - datetime.datetime(1899, 12, 30)) / datetime.timedelta(1):.15g}"
        shown = shown or "mm-dd-yy"
    style = styles.setdefault(shown or "General", len(styles))
    return "" if value is None else f'<c r="{place}" s="{style}"><v>{value}</v></c>'


def _sheet(rows, styles):
    text = "".join(
        f'<row r="{i}">'
        + "".join(_cell(f"{chr(65 + j)}{i}", value, styles) for j, value in enumerate(row))
        + "</row>"
        for i, row in enumerate(rows, 1)
    )
    return f"<worksheet {MAIN}><sheetData>{text}</sheetData></worksheet>"


def write_xlsx(path, rows=None, **sheets):
    sheets, styles = sheets or {"Sheet1": rows}, {}
    parts = {f"xl/sheet{i}.xml": _sheet(rows, styles) for i, rows in enumerate(sheets.values(), 1)}
    listed = links = formats = uses = ""
    for i, name in enumerate(sheets, 1):
        listed += f'<sheet name={quoteattr(name)} sheetId="{i}" r:id="r{i}"/>'
        links += f'<Relationship Id="r{i}" Type="{RELATIONS}/worksheet" Target="sheet{i}.xml"/>'
    for i, shown in enumerate(styles, 164):
        formats += f'<numFmt numFmtId="{i}" formatCode={quoteattr(shown)}/>'
        uses += f'<xf numFmtId="{i}"/>'
    parts |= {
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>{listed}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{PACKAGE}/relationships">{links}'
        "</Relationships>",
        "xl/styles.xml": f"<styleSheet {MAIN}><numFmts>{formats}</numFmts>"
        f"<cellXfs>{uses}</cellXfs></styleSheet>",
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{KIND}.sheet.main+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{KIND}.styles+xml"/></Types>',
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


WRITERS = {"jsonl": write_jsonl, "parquet": write_parquet, "xlsx": write_xlsx}
