"""A report's figures, against NumPy and against the tables that the same run writes."""

import csv
import os

import numpy as np
import pytest
from scipy import optimize, special, stats

from report_support import EXAMPLES, as_csv, make_report
from support import run

FORECASTS = EXAMPLES / "seattle-temperature.csv"
VISITS = EXAMPLES / "visits.csv"


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-8, nan_ok=True)


def read(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def running_mean(values):
    return (np.cumsum(values, axis=0).T / np.arange(1, len(values) + 1)).T


@pytest.mark.parametrize(
    "arguments",
    [
        ["play", FORECASTS, "--set", "ball:1"],
        ["play", EXAMPLES / "headlines.csv", "--loss", "quadratic"],
        ["combine", FORECASTS],
        ["combine", FORECASTS, "--rule", "mlpol", "--block", 7, "--delay", 1],
        ["portfolio", EXAMPLES / "share-prices.csv", "--fee", 0.01],
        ["learn", EXAMPLES / "digits.csv", "--target", "digit", "--loss", "softmax", "--passes", 2],
        ["learn", VISITS, "--target", "reward", "--id", "id", "--rule", "ogd", "--set", "ball:3"],
        ["bandit", "play", EXAMPLES / "headlines.csv", "--rewards", "--rule", "thompson"],
        ["bandit", "play", VISITS, "--target", "arm", "--runs", 2],
        ["bandit", "learn", VISITS],
        ["bandit", "evaluate", VISITS, "--policy", "uniform"],
        ["simulate", "blind", "--rounds", 500, "--runs", 2],
    ],
    ids=lambda arguments: " ".join(str(word).split("/")[-1] for word in arguments),
)
@pytest.mark.parametrize("results", [[], ["-o", "results.csv"]])
def test_a_report_changes_no_other_output(arguments, results, tmp_path):
    saving = [] if {"evaluate", "simulate"} & set(arguments) else ["--save", "state"]

    def outputs(*more):
        done = run(*arguments, *results, *saving, "--json", *more, cwd=tmp_path)
        files = {p.name: p.read_bytes() for p in tmp_path.iterdir() if p.suffix != ".html"}
        return done.stdout, done.stderr, files

    assert outputs() == outputs("--report", "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").endswith("</html>\n")


@pytest.mark.parametrize("rounds", [1, 900, 901, 2702])
def test_play_shows_its_regret_weights_and_path(rounds, tmp_path):
    losses = np.random.default_rng(rounds).uniform(size=(rounds, 3))
    options = ["-o", "w.csv", "--trace", "t.csv"]
    report = make_report(tmp_path, "play", *options, stdin=as_csv("abc", losses))
    played = np.loadtxt(tmp_path / "w.csv", delimiter=",", skiprows=1, ndmin=2)
    trace = np.atleast_1d(read(tmp_path / "t.csv"))
    decisions = np.vstack([played, report.summary["next"]])
    suffered = (played * losses).sum(axis=1)

    marks = report.figure("round")
    assert (marks[0], marks[-1]) == (1, rounds)
    assert min(rounds, 300) <= len(marks) <= 900
    assert len(set(np.diff(marks[1:-1]))) <= 1
    regret = suffered.cumsum() - losses.cumsum(axis=0).min(axis=1)
    assert report.figure("regret") == close(report.at_marks(regret))
    assert report.figure("bound") == close(report.at_marks(trace["bound"]))
    assert report.figure("loss") == close(report.at_marks(running_mean(suffered)))
    assert report.figure("best_fixed") == close(report.at_marks(running_mean(losses).min(axis=1)))
    if rounds > 1:
        assert report.shares("abc") == close(report.at_marks(decisions[1:]))
    assert np.array(report.course["path"]["decisions"]) == close(decisions[:61])
    points = np.column_stack([trace[f"unprojected_{name}"] for name in "abc"])[:60]
    if rounds > 1:
        assert np.array(report.course["path"]["unprojected"], dtype=float) == close(points)


def test_combine_shows_its_last_intervals_and_their_running_coverage(tmp_path):
    options = "--interval", "0.9", "-o", "f.csv"
    report = make_report(tmp_path, "combine", EXAMPLES / "seattle-temperature.csv", *options)
    rows = read(tmp_path / "f.csv")
    held = (rows["lower"] <= rows["actual"]) & (rows["actual"] <= rows["upper"])
    assert report.figure("coverage") == close(report.at_marks(running_mean(held)))
    for key in "forecast", "lower", "upper":
        assert [row[key] for row in report.course["intervals"]["rows"]] == close(rows[key][-150:])


def test_combine_shows_its_baselines_dates_and_weights(tmp_path):
    report = make_report(tmp_path, "combine", FORECASTS, "-o", "f.csv", "--weights-out", "w.csv")
    table, names = read(FORECASTS), report.summary["experts"]
    x, y = np.column_stack([table[name] for name in names]), table["actual"]
    mix = x @ [report.summary["best_fixed"][name] for name in names]
    forecasts = {
        "loss": read(tmp_path / "f.csv")["forecast"],
        "mean": x.mean(axis=1),
        "median": np.median(x, axis=1),
        "best_expert": table["yesterday"],
        "best_fixed": mix,
    }
    for name, forecast in forecasts.items():
        expected = report.at_marks(running_mean((forecast - y) ** 2))
        assert report.figure(name) == pytest.approx(expected, rel=1e-4), name
    assert report.figure("regret")[-1] == close(report.summary["certificate"]["regret"])
    assert all(report.figure("regret") <= report.figure("bound"))
    seconds = table["date"].astype("datetime64[s]").astype(float)
    assert report.figure("date") == close(report.at_marks(seconds))
    weights = np.column_stack([read(tmp_path / "w.csv")[name] for name in names])
    assert report.shares(names) == close(report.at_marks(weights))
    losses = sorted(report.summary["expert_losses"].items(), key=lambda item: item[1])
    assert report.course["experts"] == [{"name": n, "loss": close(v)} for n, v in losses]
    assert report.headline == (
        "The combined forecast’s loss was 9.3% lower than that of the best single forecaster, "
        "14% lower than that of a plain average, and 11% lower than that of the median."
    )


def test_combine_follows_quantile_levels_that_have_uneven_rows(tmp_path):
    random = np.random.default_rng(1)
    keys = [(t, q) for t in range(1000) for q in (0.2, 0.9) if q == 0.2 or t >= 600]
    time, level = np.array(keys).T
    y, x = random.normal(size=1000)[time.astype(int)], random.normal(size=(len(keys), 2))
    x[::7, 0] = np.nan
    table = as_csv(["time", "quantile", "y", "a", "b"], np.column_stack([time, level, y, x]))
    report = make_report(tmp_path, "combine", stdin=table)
    miss = y - np.nanmean(x, axis=1)
    pinball = np.maximum(level * miss, (level - 1) * miss)
    assert report.figure("mean") == close(
        [pinball[time < t].mean() for t in report.figure("round")]
    )
    for name, value in report.summary["baselines"].items():
        assert report.figure(name)[-1] == close(value)
    assert report.figure("regret")[-1] == close(report.summary["certificate"]["regret"])


def test_portfolio_shows_each_wealth(tmp_path):
    x = np.exp(np.random.default_rng(2).normal(0, 0.1, size=(1000, 3)))
    report = make_report(
        tmp_path, "portfolio", "--relatives", "-o", "w.csv", stdin=as_csv("abc", x)
    )
    table = read(tmp_path / "w.csv")
    held = np.column_stack([table[name] for name in "abc"])
    best = np.cumprod(x @ list(report.summary["best_fixed"].values()))
    wealth = np.cumprod((held * x).sum(axis=1))
    assert report.figure("wealth") == close(report.at_marks(wealth))
    assert report.figure("uniform") == close(report.at_marks(np.cumprod(x.mean(axis=1))))
    assert report.figure("hold") == close(report.at_marks(np.cumprod(x, axis=0).mean(axis=1)))
    assert report.figure("best_fixed") == close(report.at_marks(best))
    assert report.figure("regret") == close(report.at_marks(np.log(best / wealth)))
    assert report.shares("abc") == close(report.at_marks(held))


@pytest.mark.parametrize("offset", [0, -4])
def test_calibration_groups_rows_by_their_probability(offset, tmp_path):
    random = np.random.default_rng(3)
    x = random.normal(size=5000)
    y = random.uniform(size=5000) < special.expit(x + offset)
    table = as_csv("yx", np.column_stack([y, x]))
    run("learn", "--save", "model", stdin=table, cwd=tmp_path)
    for command in ["learn"], ["predict", "model"]:
        report = make_report(tmp_path, *command, "-o", "p.csv", stdin=table)
        p = read(tmp_path / "p.csv")["prediction"]
        losses = -np.log(np.where(y, p, 1 - p))
        assert report.figure("loss") == close(report.at_marks(running_mean(losses)))
        groups = report.course["calibration"]
        sizes = [group["rows"] for group in groups]
        assert len(groups) == 10 and sum(sizes) == 5000 and min(sizes) > 300
        for group, rows in zip(groups, np.split(p.argsort(), np.cumsum(sizes)[:-1]), strict=True):
            assert (group["predicted"], group["observed"]) == close(
                (p[rows].mean(), y[rows].mean())
            )
            wilson = stats.binomtest(int(y[rows].sum()), len(rows)).proportion_ci(method="wilson")
            assert group["interval"] == close(list(wilson))


def test_a_file_that_is_learned_again_is_shown_once(tmp_path):
    header, *rows = (EXAMPLES / "digits.csv").read_text().splitlines()
    (tmp_path / "sorted.csv").write_text("\n".join([header, *sorted(rows)]))
    report = make_report(tmp_path, "learn", "sorted.csv", "--target", "digit", "--loss", "softmax")
    assert report.summary["order"].startswith("shuffled")
    assert report.figure("round")[-1] == len(rows)
    assert report.figure("loss")[-1] == close(report.summary["mean_loss"])
    right = sum(group["rows"] * group["observed"] for group in report.course["calibration"])
    assert right == close(report.summary["accuracy"] * len(rows))


def test_a_bandit_shows_its_arms_with_intervals_that_hold_at_any_time(tmp_path):
    cells = 10.0 * (np.random.default_rng(4).uniform(size=(2000, 3)) < [0.3, 0.4, 0.5]) - 2
    options = ["--rewards", "--range", "-2,8", "-o", "log.csv"]
    report = make_report(tmp_path, "bandit", "play", *options, stdin=as_csv("abc", cells))
    log = read(tmp_path / "log.csv")
    chosen = log["arm"][:, None] == np.array(list("abc"))
    assert report.figure("mean") == close(report.at_marks(running_mean(log["reward"])))
    assert report.figure("uniform") == close(report.at_marks(running_mean(cells.mean(axis=1))))
    assert report.figure("best_arm") == close(report.at_marks(running_mean(cells).max(axis=1)))
    assert report.shares("abc") == close(report.at_marks(running_mean(chosen)))
    assert len(report.course["arms"]) == 3
    for arm in report.course["arms"]:
        won = log["reward"][log["arm"] == arm["name"]] > 0

        def excess(p, won=won):
            return (len(won) + 1) * stats.binom.pmf(won.sum(), len(won), p) - 0.05

        ends = [optimize.brentq(excess, end, won.mean()) for end in (0, 1)]
        assert (arm["decisions"], arm["mean"]) == close((len(won), 10 * won.mean() - 2))
        assert arm["interval"] == close([10 * end - 2 for end in ends])


def test_a_log_shows_the_estimate_so_far_and_arms_free_of_its_bias(tmp_path):
    """The log mostly shows `a` to the users who never click, so its raw mean is far too low."""
    random = np.random.default_rng(5)
    keen = random.uniform(size=4000) < 0.5
    chance = np.where(keen, 0.1, 0.9)
    shown = random.uniform(size=4000) < chance
    p = np.where(shown, chance, 1 - chance)
    rows = [f"{'a' if a else 'b'},{q},{int(r)}" for a, q, r in zip(shown, p, keen, strict=True)]
    log = "\n".join(["arm,probability,reward", *rows])
    report = make_report(tmp_path, "bandit", "evaluate", "--policy", "arm:a", stdin=log)
    with np.errstate(invalid="ignore"):
        snips = np.cumsum(shown / p * keen) / np.cumsum(shown / p)
    assert report.figure("snips") == close(report.at_marks(snips))
    assert report.figure("logged") == close(report.at_marks(running_mean(keen)))
    (arm,) = (arm for arm in report.course["arms"] if arm["name"] == "a")
    assert keen[shown].mean() < arm["interval"][0] < 0.5 < arm["interval"][1]
    assert report.headline.startswith("The policy is not shown to differ from the log")


@pytest.mark.parametrize(("scenario", "points"), [("curved", 7), ("gap", 200), ("signs", 5000)])
def test_a_simulation_shows_the_curves_that_it_writes(scenario, points, tmp_path):
    options = ["--rounds", 5000, "--runs", 3, "--points", points, "-o", "curves.csv"]
    report = make_report(tmp_path, "simulate", scenario, *options)
    with (tmp_path / "curves.csv").open() as file:
        rows = {(row["rule"], float(row["round"])): row for row in csv.DictReader(file)}
    marks = report.figure("round")
    assert (len(set(marks)), marks[-1]) == (min(points, 300), 5000)
    assert [rule["name"] for rule in report.course["rules"]] == list(report.summary["results"])
    for rule in report.course["rules"]:
        name = rule.pop("name")
        assert len(rule) == 4
        for key, values in rule.items():
            written = [float(rows[name, mark][key] or "nan") for mark in marks]
            assert np.array(values, dtype=float) == close(written)


def test_the_most_rules_and_points_give_a_small_page(tmp_path):
    rules = ",".join(f"sqrt:{c}" for c in range(1, 33))
    options = ["--rules", rules, "--points", 10000, "--runs", 2]
    assert make_report(tmp_path, "simulate", "signs", *options).path.stat().st_size < 1_000_000


def test_rows_that_a_model_was_trained_on_are_not_shown(tmp_path):
    header, *rows = [line.split(",", 1)[1] for line in VISITS.read_text().splitlines()]
    (tmp_path / "old.csv").write_text("\n".join([header, *rows[:7000]]))
    (tmp_path / "all.csv").write_text("\n".join([header, *rows]))
    run("bandit", "learn", "old.csv", "--save", "model", cwd=tmp_path)
    report = make_report(tmp_path, "bandit", "evaluate", "all.csv", "--policy", "model:model")
    rewards = [float(row.split(",")[-1]) for row in rows[7000:]]
    assert report.figure("round")[-1] == report.summary["rounds"] == 1000
    assert report.figure("logged") == close(report.at_marks(running_mean(rewards)))
    assert report.figure("snips")[-1] == close(report.summary["snips"])


@pytest.mark.parametrize(
    ("arguments", "table", "headline"),
    [
        ("play", "1,0\n", "Over 1 round the learner lost 0.5 more than the best fixed decision"),
        ("play --rule leader", "1,0\n", "no bound covers the run"),
        ("play --rule two-point:1,1 --set ball:1", "1\n", "allows a regret of 4.33 on average"),
        ("simulate alternating --rounds 99", "", "and leader the most (98.5); each rule with"),
        ("simulate signs --rounds 99", "", "no rule was clearly best"),
        ("simulate turn --rounds 1", "", "every rule’s regret was 1; each ended within its bound"),
        ("simulate alternating --rules leader --rounds 9", "", "the regret of leader was 8.5."),
        ("simulate sgd --rules lipschitz --rounds 9", "", "the mean excess loss of lipschitz was"),
        ("combine --rule mean", "y,a,b\n0,1,3\n", "was 4 times that of the best single forecaster"),
        ("combine --rule mean", "y,a,b\n0,0,2\n", "was 1 higher than that of the best single"),
        ("combine", "y,a,b\n,1,3\n", "nothing to judge"),
        (
            "portfolio --rule uniform",
            "a,b\n1,1\n1,4\n1,16\n",
            "6.25, which is 26% lower than the 8.5",
        ),
        (
            "bandit evaluate --policy arm:b",
            "arm,probability,cost\n" + "a,.5,0\nb,.5,1\n" * 99,
            "worse",
        ),
        ("bandit evaluate --policy arm:b", "arm,probability,reward\na,.5,0\n", "cannot say"),
    ],
    ids=range(14),
)
def test_the_headline_tells_bad_news_too(arguments, table, headline, tmp_path):
    assert headline in make_report(tmp_path, *arguments.split(), stdin=table).headline


def test_a_report_is_an_output_like_the_others(tmp_path):
    (tmp_path / "data.csv").write_text("1,2\n")
    (tmp_path / "old.html").write_text("earlier")
    refusal = run("play", "data.csv", "--report", "data.csv", cwd=tmp_path, status=2)
    assert "overwrite an input" in refusal.stderr
    run("play", "--report", "old.html", stdin="1,2\n3,x\n", cwd=tmp_path, status=1)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "data.csv": "1,2\n",
        "old.html": "earlier",
    }
    page = run("play", tmp_path / "data.csv", "--report", "-").stdout
    assert page.startswith("<!DOCTYPE html>") and page.endswith("</html>\n")
    assert "data.csv" in page and tmp_path.name not in page


def test_a_page_is_utf8_whatever_its_file_is_called(tmp_path):
    name = os.fsdecode("déjà.csv".encode("latin-1"))
    (tmp_path / name).write_text("1,2\n")
    assert "Read d?j?.csv" in make_report(tmp_path, "play", name).path.read_text(encoding="utf-8")


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("command", "rounds", "width"),
    [("play", 218_700, 3), ("play", 3, 30_000), ("combine", 899, 70), ("bandit play", 3, 30_000)],
)
def test_a_report_stays_small(command, rounds, width, tmp_path):
    names = ["y", *(str(i) + "<é" * (3000 if i < 70 else 1) for i in range(1, width))]
    cells = np.random.default_rng(6).uniform(size=(rounds, width)).round(3)
    options = ["--rewards"] if "bandit" in command else []
    report = make_report(tmp_path, *command.split(), *options, stdin=as_csv(names, cells))
    assert report.figure("round")[-1] == rounds
    assert report.path.stat().st_size < 1_000_000
