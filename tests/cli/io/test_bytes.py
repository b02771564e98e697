"""Compression, encodings, and files that are not text."""

import codecs
import gzip
import io
import zipfile

import pytest

TEXT = "name,y\nCafé,1.5\nZoë,2\n"
ROWS = [["Café", 1.5], ["Zoë", 2]]
LONG = "".join(f"{row},{row * row}\n" for row in range(30_000)).encode()


def zstd(data: bytes) -> bytes:
    """A frame of stored blocks, after RFC 8878, as Python has no compressor for it."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58"
    for start in range(0, len(data), 100_000):
        block = data[start : start + 100_000]
        last = start + len(block) == len(data)
        frame += (len(block) << 3 | last).to_bytes(3, "little") + block
    return frame


compressors = pytest.mark.parametrize(
    ("name", "compress"), [("gzip", gzip.compress), ("zstd", zstd)]
)


@compressors
def test_compression_is_recognised_by_content(reader, tmp_path, name, compress):
    path = tmp_path / "plain.csv"
    path.write_bytes(compress(LONG))
    table = reader.read(path)
    assert table.rows == reader.read(LONG).rows
    assert (table.facts["compression"], table.facts["progress"]) == (name, 1)


@compressors
def test_joined_streams_are_one_even_inside_a_character(reader, name, compress):
    data = TEXT.encode()
    cut = data.index("é".encode()) + 1
    assert reader.read(compress(data[:cut]) + compress(data[cut:])).rows == ROWS


@compressors
@pytest.mark.parametrize("share", [0.0001, 0.5, 0.999999])
def test_a_cut_stream_is_an_error(reader, name, compress, share):
    whole = compress(LONG)
    message = reader.error(whole[: int(len(whole) * share)])
    assert f"the {name} data is damaged (it is cut short)" in message


@compressors
def test_bytes_after_the_stream_are_an_error(reader, name, compress):
    assert "damaged" in reader.error(compress(TEXT.encode()) + b"Ann,3\n")


def test_a_wrong_checksum_is_an_error(reader):
    data = bytearray(gzip.compress(TEXT.encode()))
    data[-6] ^= 1
    assert "gzip data is damaged" in reader.error(bytes(data))


def test_a_zstd_window_above_the_limit_is_not_called_damage(reader):
    frame = bytearray(zstd(TEXT.encode()))
    frame[5] = (27 - 10) << 3
    assert reader.read(bytes(frame)).rows == ROWS
    frame[5] = (28 - 10) << 3
    assert "a window above the limit of 128 MiB" in reader.error(bytes(frame))


@pytest.mark.parametrize("first", range(0x50, 0x60))
def test_zstd_may_begin_with_a_skippable_frame(reader, first):
    skippable = bytes([first]) + b"\x2a\x4d\x18\x04\0\0\0size"
    assert reader.read(skippable + zstd(TEXT.encode())).rows == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("options", [{}, {"encoding": "latin1"}])
def test_a_byte_order_mark_names_the_encoding(reader, encoding, options):
    table = reader.read(("\ufeff" + TEXT).encode(encoding), **options)
    assert (table.names, table.rows) == (["name", "y"], ROWS)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("windows-1252", "5€"), ("shift_jis", "表計算"), ("utf-16le", "é"), ("cp1258", "ăn")],
)
def test_a_named_encoding_is_converted_to_the_last_letter(reader, encoding, word):
    data = f"y,name\n1,x{word}".encode(encoding)
    assert reader.read(data, encoding=encoding).rows == [[1, f"x{word}"]]


@pytest.mark.parametrize("bad", [b"\xe9,1\n", b"\xc0\xaf,1\n", b"\xed\xa0\x80,1\n", b"\xe2\x82"])
def test_invalid_utf8_is_an_error_at_its_line(reader, bad):
    message = reader.error(LONG + bad)
    assert "line 30001: the text is not valid UTF-8" in message
    assert "--encoding" in message


def test_characters_may_straddle_reads(reader, tmp_path):
    path = tmp_path / "euros.csv"
    path.write_bytes(codecs.BOM_UTF8 + ("name\r\n" + "€uro\r\n" * 99_999 + "€\r\n").encode())
    assert reader.read(path).column() == ["€uro"] * 99_999 + ["€"]


def test_utf16_without_a_mark_names_the_option(reader):
    assert "--encoding UTF-16LE" in reader.error("y,a\n1,2\n".encode("utf-16-le"))


def test_binary_files_are_named(reader):
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    assert ".xlsx" in reader.error(workbook.getvalue())
    assert "Parquet" in reader.error(b"PAR1\x15\x04\x15\x10")
    assert reader.read("PAR1,PAR2\n1,2\n").names == ["PAR1", "PAR2"]


def test_paths_that_are_not_files(reader, tmp_path):
    assert reader.error(tmp_path).startswith(f"{tmp_path}: this is a directory")
    assert reader.error(tmp_path / "no").startswith(f"{tmp_path}/no: cannot open it: No such file")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("encoding", "klingon"),
        ("separator", "ab"),
        ("separator", ""),
        ("separator", '"'),
        ("decimal", ";"),
        ("header", "maybe"),
        ("date_format", "dd/mm/yyyy"),
        ("date_format", "%d/%m"),
        ("date_format", "%Y %W"),
        ("date_format", "%s"),
    ],
)
def test_a_bad_option_is_bad_usage_before_the_file_is_opened(reader, tmp_path, option, value):
    message = reader.error(tmp_path / "absent", status=2, **{option: value})
    assert message.startswith(f'--{option.replace("_", "-")}: "{value}"')


@pytest.mark.parametrize("count", [1, 200_000])
def test_gzip_may_be_padded_with_zeros(reader, count):
    padded = gzip.compress(TEXT.encode()) + bytes(count)
    assert reader.read(padded).rows == ROWS
    assert "damaged" in reader.error(padded + b"junk")
