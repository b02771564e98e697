"""Prices in the layouts that people have give what a column for each asset gives."""

import numpy as np
import pytest

from support import run, run_json

TICKERS = ["AAA", "LOW", "BRK-B"]
DATES = [f"2024-03-{day:02}" for day in range(4, 16)]
RANDOM = np.random.default_rng(5)
CLOSES = (100 * np.exp(RANDOM.normal(0, 0.02, (len(DATES), 3)).cumsum(0))).round(2)
OTHER = (CLOSES * RANDOM.uniform(0.9, 1.1, CLOSES.shape)).round(2)
FIELDS = {"Close": CLOSES, "High": OTHER + 1, "Low": OTHER, "Open": OTHER, "Volume": OTHER * 1e4}
WITH_ADJUSTED = FIELDS | {"Adj Close": CLOSES, "Close": OTHER}


def table(header, columns, first=DATES):
    rows = [*header, *zip(first, *columns, strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def plain(cells=CLOSES, names=TICKERS, first=DATES):
    return table([["Date", *names]], cells.T, first)


def play(text, *options):
    return run_json("portfolio", "--strict", *options, stdin=text)


def expect_clean(summary, names=TICKERS, cells=CLOSES):
    clean = play(plain(cells, names))
    assert summary["assets"] == names
    assert summary["wealth"] == pytest.approx(clean["wealth"], rel=1e-12)
    assert summary["weights"] == pytest.approx(clean["weights"], abs=1e-9)


def download(form, fields=FIELDS, tickers=TICKERS, rows=slice(None)):
    pairs = [(field, ticker) for field in fields for ticker in tickers]
    if "ticker" in form:
        pairs.sort(key=lambda pair: tickers.index(pair[1]))
    of_fields, of_tickers = zip(*pairs, strict=True)
    index = ["Date"] + [""] * len(pairs)
    merged = [name if i % len(tickers) == 0 else "" for i, name in enumerate(of_fields)]
    header = {
        "workbook": [["Price", *merged], ["Ticker", *of_tickers], index],
        "named levels": [["Price", *of_fields], ["Ticker", *of_tickers], index],
        "by ticker": [["Ticker", *of_tickers], ["Price", *of_fields], index],
        "unnamed levels": [["", *of_fields], ["", *of_tickers], index],
        "unnamed by ticker": [["", *of_tickers], ["", *of_fields], index],
        "unnamed index": [["Price", *of_fields], ["Ticker", *of_tickers]],
        "index reset": [["Date", *of_fields], ["", *of_tickers]],
    }.get(form) or [["Date", *(form.format(f=field, t=ticker) for field, ticker in pairs)]]
    columns = [fields[field][rows, TICKERS.index(ticker)] for field, ticker in pairs]
    return table(header, columns, DATES[rows])


STACKED = ["named levels", "by ticker", "unnamed levels", "unnamed by ticker", "unnamed index"]
FLAT = ["{t}_{f}", "{f}_{t}", "{t}.{f}", "{f} {t}", "{t} ({f})", "{t}{f}", "\"('{f}', '{t}')\""]


@pytest.mark.parametrize("fields", [FIELDS, WITH_ADJUSTED], ids=["close", "adjusted"])
@pytest.mark.parametrize("form", [*STACKED, "index reset", "workbook", *FLAT])
def test_quotes_give_their_closes(form, fields):
    summary = play(download(form, fields))
    expect_clean(summary)
    assert list(summary["left_out"].values()) == ["quotes other than the price"] * (
        3 * len(fields) - 3
    )


@pytest.mark.parametrize("form", [*STACKED, "{f}"])
def test_one_ticker_is_one_asset(form):
    summary = play(download(form, WITH_ADJUSTED, ["LOW"]))
    assert summary["assets"] == ["Adj Close" if form == "{f}" else "LOW"]
    assert summary["wealth"] == pytest.approx(CLOSES[-1, 1] / CLOSES[0, 1])


def test_a_download_is_answered_line_by_line():
    shares = [run("portfolio", "-o", "-", stdin=text) for text in (download(STACKED[0]), plain())]
    assert shares[0].stdout == shares[1].stdout


def test_orders_may_be_mixed_and_fields_unknown():
    names = [f"{t}_Close" for t in TICKERS] + ["Volume_AAA", "LOW_VWAP", "Vol_BRK-B"]
    expect_clean(play(table([["Date", *names]], [*CLOSES.T, *OTHER.T])))


def test_the_empty_adjusted_close_of_a_failed_download_is_passed_over():
    names = [f"{t}_Close" for t in TICKERS] + ["AAA_Volume", "X_Adj Close", "X_Close"]
    summary = play(table([["Date", *names]], [*CLOSES.T, OTHER[:, 0], [""] * 12, [""] * 12]))
    assert summary["options"]["field"] == "close"
    assert summary["assets"] == [*TICKERS, "X"]


def test_the_field_can_be_chosen():
    expect_clean(play(download("by ticker", WITH_ADJUSTED), "--field", "close"), cells=OTHER)


def test_a_state_remembers_its_field(tmp_path):
    state = tmp_path / "state"
    play(download("named levels", rows=slice(6)), "--save", state)
    both = FIELDS | {"Adj Close": OTHER}
    expect_clean(play(download("by ticker", both, rows=slice(6, None)), "--load", state))
    play(download("named levels", WITH_ADJUSTED, rows=slice(6)), "--save", state)
    later = download("named levels", rows=slice(6, None))
    refusal = run("portfolio", "--load", state, stdin=later, status=1).stderr
    assert "--field adjusted, which this asset lacks" in refusal


@pytest.mark.parametrize(
    "names",
    [
        ["OPEN", "LOW", "HIGH"],
        ["High beta", "Low beta", "Beta"],
        ["Low vol", "Min vol", "Lowes"],
        ["High volume", "Low volume", "Market"],
        ["Gold price", "SPX close", "AAA_Close"],
    ],
)
def test_names_that_only_resemble_quotes_are_assets(names):
    expect_clean(play(plain(names=names)), names)


def test_a_volume_beside_a_plain_ticker_is_left_out():
    expect_clean(play(table([["Date", *TICKERS, "AAA_Volume"]], [*CLOSES.T, OTHER[:, 0]])))


@pytest.mark.parametrize(
    "names", ["A_Open,A_Volume,B", "A,B,Volume", "A_Open,A_High,B", "Close,SMA,RSI"]
)
def test_fields_without_a_clear_price_are_refused(names):
    refusal = run("portfolio", stdin=plain(names=names.split(",")), status=1).stderr
    assert "describe one asset" in refusal


# ---- Long prices ----

LONG = ["--long", "ticker,close"]


def long(cells=CLOSES, arrange=list, days=range(12)):
    rows = [
        f"{DATES[t]},{ticker},{OTHER[t, i]},{cells[t, i]}\n"
        for t in days
        for i, ticker in enumerate(TICKERS)
        if not np.isnan(cells[t, i])
    ]
    return "Date,Ticker,Low,Close\n" + "".join(arrange(rows))


def by_ticker(rows):
    return sorted(rows, key=lambda row: TICKERS.index(row.split(",")[1]))


def newest_first(rows):
    return sorted(rows, key=lambda row: row[:10], reverse=True)


@pytest.mark.parametrize("arrange", [list, by_ticker, newest_first])
def test_long_prices_give_the_wide_result(arrange):
    summary = play(long(arrange=arrange), *LONG)
    expect_clean(summary)
    assert summary["roles"] == {"Date": "time", "Ticker": "asset", "Close": "price"}
    assert summary["left_out"] == {"Low": "not named in --long"}
    texts = [(long(arrange=arrange), LONG), (plain(), [])]
    first, second = (run("portfolio", "-o", "-", *more, stdin=text).stdout for text, more in texts)
    assert first == second


def test_an_absent_row_is_an_empty_cell():
    cells = CLOSES.copy()
    cells[:4, 0] = cells[7, 1] = np.nan
    expect_clean(play(long(cells, by_ticker), *LONG), cells=cells)


def test_numbered_days_are_the_time_of_long_prices():
    text = long().replace("Date", "day").replace("2024-03-0", "").replace("2024-03-", "")
    expect_clean(play(text, *LONG))


def test_assets_of_long_prices_can_be_ignored():
    expect_clean(play(long(), *LONG, "--ignore", "brk*"), TICKERS[:2], CLOSES[:, :2])
    assert "spelling" in run("portfolio", *LONG, "--ignore", "zzz", stdin=long(), status=1).stderr


def test_long_prices_are_judged_asset_by_asset():
    cells = CLOSES.copy()
    cells[:, 2] = 600000
    expect_clean(play(long(cells), *LONG), cells=cells)
    cells[5, 0] *= 100
    assert "'AAA' at 2024-03-09" in run("portfolio", *LONG, stdin=long(cells)).stderr


def test_a_state_remembers_long(tmp_path):
    play(long(days=range(5)), *LONG, "--save", tmp_path / "state")
    expect_clean(play(long(days=range(5, 12)), "--load", tmp_path / "state"))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (long(), [], "--long ASSET,PRICE"),
        ("date,ticker,close\n2024-03-04,A,1\n2024-03-04,B,2\n", [], "--long ASSET,PRICE"),
        ("ticker,close\nA,1\nB,2\n", LONG, "needs a column of times"),
        (long() + "2024-03-15,AAA,1,1\n", LONG, "line 38"),
        (long() + "2024-03-16,,1,1\n", LONG, "name is missing"),
        (long() + "2024-03-16,AAA,1,-1\n", LONG, "line 38"),
        (long(), ["--long", "ticker,price"], "no such column"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_long_prices_are_refused(text, options, words):
    assert words in run("portfolio", *options, stdin=text, status=1).stderr


def test_long_prices_that_share_no_time_are_refused_before_they_are_spread():
    text = "time,ticker,close\n" + "".join(f"{t},a{t},1\n" for t in range(3000))
    assert "share hardly any" in run("portfolio", *LONG, stdin=text, status=1).stderr


# ---- Returns ----

RETURNS = CLOSES[1:] / CLOSES[:-1] - 1
PERCENT = plain(100 * RETURNS, first=DATES[1:])


def test_returns_give_what_their_prices_do():
    expect_clean(play(plain(RETURNS, first=DATES[1:]), "--returns"))
    expect_clean(play(PERCENT, "--returns", "--percent", "yes"))
    signed = np.array([[f"{100 * r:.15f}%" for r in row] for row in RETURNS])
    expect_clean(play(plain(signed, first=DATES[1:]), "--returns"))


def test_returns_may_be_long_and_begin_with_an_empty_row():
    padded = np.vstack([[np.nan] * 3, RETURNS])
    expect_clean(play(plain(padded), "--returns"))
    expect_clean(play(long(padded), "--returns", *LONG))


def test_a_state_remembers_returns(tmp_path):
    lines = PERCENT.splitlines(keepends=True)
    play("".join(lines[:6]), "--returns", "--percent", "yes", "--save", tmp_path / "state")
    expect_clean(play("".join(lines[:1] + lines[6:]), "--load", tmp_path / "state"))


@pytest.mark.parametrize(
    ("text", "options", "remedy"),
    [
        (plain(RETURNS, first=DATES[1:]), [], "use --returns"),
        (plain(abs(RETURNS), first=DATES[1:]), [], "use --returns"),
        (PERCENT, ["--returns"], "--percent"),
        (plain(abs(100 * RETURNS), first=DATES[1:]), ["--returns"], "--percent"),
        (plain(1 + RETURNS, first=DATES[1:]), ["--returns"], "--relatives"),
        ("a,b\n1%,2%\n-3%,1%\n", ["--returns", "--percent", "yes"], "leave out --percent"),
    ],
    ids=range(6),
)
def test_returns_are_never_guessed(text, options, remedy):
    assert remedy in run("portfolio", *options, stdin=text, status=1).stderr
