"""Every allocation, sync and rename of a run fails in turn, and so does every write."""

import itertools
import os
import random
import resource
import subprocess

import pytest

from support import BUILD, COMMAND, run

FAILING_COMMAND = BUILD / "tests/faults/failing_bregman"
TYPES = ["quantile", "pmf"]
EVERY_OUTPUT = "-o out.csv --save state --json"


def table(header, row, first=1):
    draw = random.Random(first).random
    return header + "\n" + "".join(row(t, draw) + "\n" for t in range(first, first + 6))


def tables(first):
    return {
        "numbers.csv": table("a,b", lambda t, draw: f"{draw():.2f},{draw():.2f}", first),
        "forecasts.csv": table(
            "date,series,y,a,b",
            lambda t, draw: f"2024-01-{t // 2 + 1:02},s{t % 2},{draw():.2f},{draw():.2f},0.5",
            first,
        ),
        "model.csv": table(
            "date,series,c,c-lo-9", lambda t, _: f"2024-01-{t // 2 + 1:02},s{t % 2},0.4,0.3", first
        ),
        "quotes.csv": table(
            "Price,Close,Close,VWAP\nTicker,A,B,A\nDate,,,",
            lambda t, draw: f"2024-01-{t:02},{5 + draw():.2f},7,6",
            first,
        ),
        "examples.csv": table(
            "y,size,colour", lambda t, draw: f"c{t % 3},{draw():.2f},k{t % 2}", first
        ),
        "cells.csv": table(
            "y,the\u00a0share,place,age",
            lambda t, _: (
                f"{'aAb'[t % 3]},{t}%,Zu\u0308rich,{t}\n.,gone,Bern,{-999 if t % 7 == 3 else t}"
            ),
            first,
        ),
        "outcomes.csv": table(
            "date,series,y", lambda t, _: f"2024-01-{t // 2 + 1:02},s{t % 2},-999", first
        ),
        "hub.csv": table(
            "model_id,origin_date,horizon,series,output_type,output_type_id,value",
            lambda t, _: f"m{t % 2},2024-01-0{t // 3 + 1},1,s0,{TYPES[t % 6 == 0]},0.{t % 3 + 1},5",
            first,
        ),
        "observed.csv": table("date,as_of,value", lambda t, _: f"2024-01-{t:02},2024-02-01,{t}"),
        "examples.vw": table("1 |a x", lambda t, draw: f"{t % 2} |a x:{draw():.2f} |b w{t}", first),
        "offers.csv": table(
            "id,arms,arm,probability,reward,arm_features,context",
            lambda t, draw: f'{t},a|b,a,0.5,1,"{{""a"": {{""x"": {t}}}}}","{{""k"": {t % 3}}}"',
            first,
        ),
        "log.jsonl": table(
            '{"arm":"a","probability":1,"reward":0,"arms":["a","b"],"context":{"k":1},"u":null}',
            lambda t, _: f'{{"arm":"b","probability":0.5,"reward":1,"u":{{"n":{t},"m":NaN}}}}',
            first,
        ),
        "log.dsjson": '[]\n{"_label_cost":-1,"a":[2,1],"p":[0.5,0.5],"c":{"u":[{"k":[N]}],'
        '"_multi":[{"i":{"id":1}},{"j":[{"x":"y"}]}]}}\n'.replace("N", str(first)),
        "raw.csv": table(
            "arm,probability,reward,note,due,shop_id,pipe_id",
            lambda t, _: f"a,1,0.{t},one or w{t},2024-01-{t:02},{t % 3 or ''},{t}.50",
            first,
        ),
        "log.csv": table(
            "arm,probability,reward,city", lambda t, draw: f"{'ab'[t % 2]},0.5,1,c{t % 3}", first
        ),
    }


# Each runs on some rows, and then again on others with its calls failing.
RUNS = {
    "play": f"play numbers.csv {EVERY_OUTPUT} --trace trace.csv --report page.html",
    "combine": f"combine forecasts.csv {EVERY_OUTPUT} --weights-out weights.csv",
    "portfolio": f"portfolio numbers.csv --relatives {EVERY_OUTPUT}",
    "combine files": "combine forecasts.csv model.csv -o out.csv --json",
    "quotes": "portfolio quotes.csv -o out.csv --json",
    "long": "portfolio forecasts.csv --long series,a --returns --percent yes --ignore s0 --json",
    "learn": f"learn examples.csv --target y {EVERY_OUTPUT}",
    "cells": "learn cells.csv --missing gone --save state --json",
    "raw columns": "learn raw.csv --target reward --save state --json",
    "raw context": "bandit learn raw.csv --save state --json",
    "outcomes": "combine model.csv --outcomes outcomes.csv --json",
    "hub": "combine hub.csv --outcomes observed.csv -o out.csv --round last --json",
    "learn vw": f"learn examples.vw -q ab --loss logistic {EVERY_OUTPUT}",
    "bandit play": f"bandit play numbers.csv --rewards {EVERY_OUTPUT}",
    "bandit learn": "bandit learn log.csv --save state --json",
    "bandit evaluate": "bandit evaluate log.csv --policy uniform --json",
    "bandit json": "bandit learn offers.csv offers.csv --categorical k --save state --json",
    "json lines": "bandit learn log.jsonl --save state --json",
    "dsjson": "bandit learn log.dsjson --save state --json",
    "simulate": "simulate signs --rounds 10 --runs 2 -o out.csv --json",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restore(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)


@pytest.fixture(params=RUNS)
def second_run(request, tmp_path):
    """Its words, the files before and after it, and what it prints."""
    words = RUNS[request.param].split()
    restore(tmp_path, {name: text.encode() for name, text in tables(1).items()})
    run(*words, cwd=tmp_path)
    restore(tmp_path, {name: text.encode() for name, text in tables(8).items()})
    words += ["--load", "state"] if "state" in words else []
    before, printed = contents(tmp_path), run(*words, cwd=tmp_path).stdout
    return words, before, contents(tmp_path), printed


def test_a_failed_call_is_an_error_that_damages_nothing_or_else_is_harmless(second_run, tmp_path):
    words, before, after, printed = second_run
    failed = set()
    for call in itertools.count(1):
        restore(tmp_path, before)
        done = subprocess.run(
            [FAILING_COMMAND, *words],
            cwd=tmp_path,
            env=os.environ | {"FAILING_CALL": str(call)},
            capture_output=True,
            text=True,
        )
        if "failing: " not in done.stderr:
            break
        name = done.stderr.split("failing: ")[1].split()[0]
        failed.add(name)
        files, case = contents(tmp_path), f"call {call}: {done.stderr}"
        if done.returncode == 0:
            assert name not in {"fsync", "rename"}, case
            assert done.stdout == printed, case
            assert {file for file in files if files[file] != after.get(file)} == set(), case
            continue
        assert done.returncode == 1, case
        message = done.stderr.splitlines()[-1]
        assert message.startswith("bregman: "), case
        if name in {"fsync", "rename"}:  # files take their names one by one, the state last
            assert "Input/output error" in message, case
            assert files.keys() == before.keys(), case
            assert all(files[file] in (before[file], after[file]) for file in files), case
            assert files.get("state") == before.get("state") or files == after, case
        else:
            assert "memory" in message or "thread" in message, case
            assert files == before, case
    assert failed >= ({"calloc", "fsync", "rename"} if "state" in words else {"calloc"})


def test_a_disk_that_fills_at_any_point_changes_no_file(second_run, tmp_path):
    words, before, after, _ = second_run
    sizes = [len(after[name]) for name in after if after[name] != before[name]]
    for room in {part for size in sizes for part in (0, size // 2, size - 1)}:
        restore(tmp_path, before)
        done = subprocess.run(
            [COMMAND, *words],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert done.returncode == 1 and "File too large" in done.stderr
        assert contents(tmp_path) == before
