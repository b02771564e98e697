"""The regret against fixed models: exact from running sums, or else bounded over a box."""

import re

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax, xlogy

from certificate_support import check_certificates
from linear_support import LOSSES, RULES, make_data, predictions, table_of, vw_lines, write
from support import REPOSITORY, SHARED, needs_shared, run, run_json

AS_READ = ["--shuffle", "no"]
SQUARED = ["--loss", "squared", *AS_READ]


def write_table(path, x, y, h=None):
    columns = np.c_[y, np.ones(len(y)) if h is None else h, x]
    lines = [",".join(map(repr, row)).replace("nan", "") + "\n" for row in columns.tolist()]
    header = ",".join(["y", "h", *(f"x{i}" for i in range(x.shape[1]))])
    return [write(path, [header + "\n", *lines]), "--weight", "h"]


def residuals_of(x, y, h=1.0):
    """Of NumPy's least squares with an intercept. A missing cell is a feature, and otherwise 0."""
    gaps = np.isnan(x) & (np.cumsum(~np.isnan(x), 0) > 0)
    x, root = np.c_[np.nan_to_num(x), gaps[:, gaps.any(0)]], np.sqrt(h * np.ones(len(y)))
    x = x - x.mean(0)
    x = np.c_[np.ones(len(y)), x / np.maximum(abs(x).max(0), 1e-300)]
    return y - x @ np.linalg.lstsq(x * root[:, None], y * root)[0]


def loss_learned(summary, h=None):
    return summary["mean_loss"] * (summary["labelled"] if h is None else h.sum())


def best_loss(summary, h=None):
    return loss_learned(summary, h) - summary["certificate"]["regret"]


def bids_and_asks(rows):
    random = np.random.default_rng(0)
    bid, spread = random.normal(100, 10, rows), random.normal(0, 0.1, rows)
    return np.c_[bid, bid + spread], 10 * spread + random.normal(0, 0.1, rows)


# ---- Exact ----


def test_nearly_collinear_features_cost_little_regret(tmp_path):
    x, y = bids_and_asks(20_000)
    summary = run_json("learn", *write_table(tmp_path / "data.csv", x, y))
    certificate, least = summary["certificate"], (residuals_of(x, y) ** 2).sum()
    assert certificate["regret"] == pytest.approx(loss_learned(summary) - least, rel=1e-10)
    assert 0 < certificate["regret"] <= certificate["bound"] < 200
    assert summary["baselines"]["best_fixed"] == pytest.approx(least / 20_000)
    assert certificate["learning_rates"]["regret"] < certificate["learning_rates"]["bound"] < 1000


@needs_shared
def test_the_regret_on_house_prices_is_numpys():
    path = SHARED / "data/learn/housing.csv"
    rows = table_of(path.read_text())
    places = np.array([row.pop("ocean_proximity") for row in rows])
    y = np.array([float(row.pop("median_house_value")) for row in rows])
    numbers = np.array([[float(cell or "nan") for cell in row.values()] for row in rows])
    x = np.c_[numbers, places[:, None] == np.unique(places)]
    options = "learn", path, "--target", "median_house_value"
    regret = ((predictions(*options) - y) ** 2).sum() - (residuals_of(x, y) ** 2).sum()
    assert run_json(*options)["certificate"]["regret"] == pytest.approx(regret, rel=1e-10)


def awkward_features(kind, random, rows=400):
    """The features, and others that span the same models but are easy to fit."""
    x = random.normal(size=(rows, 4))
    start, length = random.integers(0, 3e7, rows), random.integers(1, 20, rows)
    match kind:
        case "time stamps":
            return np.c_[x, 1.7e15 + start], np.c_[x, start]
        case "start and end":
            return 1.7e9 + np.c_[start, start + length], np.c_[start, length]
        case "start, end and length":
            return np.c_[length, 1.7e9 + start, 1.7e9 + start + length], np.c_[start, length]
        case "a rounded sum":
            return np.c_[x + 1e4, (x[:, 0] + 1e4) / 3 + (x[:, 1] + 1e4) / 7], x
        case "copies and constants":
            return np.c_[x, x[:, 0], np.full(rows, 0.1), np.zeros(rows)], x
        case "categories":
            x = np.c_[np.eye(5)[start % 5], np.eye(3)[length % 3], x]
        case "gaps":
            x[random.random(x.shape) < 0.3] = x[0, 0] = np.nan
        case "late":
            x[:300, 1] = x[:-1, 2] = 0
        case "far apart in size":
            return x * [1e70, 1e-200, 1, 1e-9], x
        case "tiny at first":
            x[0] *= 1e-200
        case "wild":
            x[[0, 99], [0, 1]] = 1e9
        case "64":
            x = random.normal(size=(rows, 64))
    return x, x


@pytest.mark.parametrize(
    "kind",
    [
        *["time stamps", "start and end", "start, end and length", "a rounded sum"],
        *["copies and constants", "categories", "gaps", "late", "far apart in size"],
        *["tiny at first", "wild", "64"],
    ],
)
def test_the_sums_keep_their_digits(tmp_path, kind):
    random = np.random.default_rng(1)
    x, plain = awkward_features(kind, random)
    h = random.choice([0, 0.01, 1, 30], len(x), p=[0.1, 0.3, 0.3, 0.3])
    y = np.clip(np.nan_to_num(plain[:, -1] / np.nanstd(plain[:, -1])), -9, 9)
    y += 1e4 + random.normal(size=len(y))
    h[0] = 1e-6  # the first prediction is 0, and its loss would drown the others
    table = write_table(tmp_path / "data.csv", x, y, h)
    for kernels in "auto", "portable":
        summary = run_json("learn", *table, *SQUARED, "--kernels", kernels)
        assert best_loss(summary, h) == pytest.approx(h @ residuals_of(plain, y, h) ** 2, rel=1e-7)


def test_each_row_of_the_trace_has_its_own_best_model(tmp_path):
    """The first rows are fewer than the features, and one feature is redundant."""
    random = np.random.default_rng(2)
    x, y = random.normal(size=(40, 9)), random.normal(size=40)
    x[:, 8] = x[:, 0] - x[:, 1]
    table = write_table(tmp_path / "data.csv", x, y)
    misses = predictions("learn", *table, *SQUARED, "--trace", tmp_path / "trace.csv") - y
    for t, row in enumerate(table_of((tmp_path / "trace.csv").read_text()), 1):
        e, r = misses[:t], residuals_of(x[:t], y[:t])
        assert float(row["regret"]) == pytest.approx(e @ e - r @ r)
        assert float(row["bound"]) == pytest.approx(min(2 * e @ (e + r), e @ e))
    assert t == 40


def test_crosses_an_initial_score_and_no_bias(tmp_path):
    x, y = make_data("squared")
    lines = [line.replace(" |", f" 1 {t % 3} |") for t, line in enumerate(vw_lines(x, y))]
    summary = run_json("learn", write(tmp_path / "data.vw", lines), "-q", "ff", "--no-bias")
    x = np.column_stack([*x.T, *(x[:, i] * x[:, j] for i in range(3) for j in range(i + 1))])
    assert best_loss(summary) == pytest.approx(np.linalg.lstsq(x, y - np.arange(300) % 3)[1][0])


@pytest.mark.parametrize(
    ("options", "copies"),
    [("--passes 3", 3), ("--shuffle yes", 1), ("--l1 5 --l2 9", 1), ("--rule adagrad", 1)],
)
def test_the_best_model_is_that_of_all_the_rounds_and_has_no_penalty(tmp_path, options, copies):
    x, y = make_data("squared")
    trace = tmp_path / "trace.csv"
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    regret = run_json("learn", path, *options.split(), "--trace", trace)["certificate"]["regret"]
    loss = sum(float(row["loss"]) for row in table_of(trace.read_text()))
    assert regret == pytest.approx(loss - copies * (residuals_of(x, y) ** 2).sum())


@pytest.mark.parametrize("rule", ["ogd", "adagrad"])
@pytest.mark.parametrize("side", [0.4, 9])
def test_on_a_bounded_set_the_best_model_is_in_the_set(tmp_path, rule, side):
    x, y = make_data("squared")
    options = ["--rule", rule, "--set", f"box:{-side},{side}"]
    summary = run_json("learn", write(tmp_path / "data.vw", vw_lines(x + 1, y)), *options)
    x = np.c_[np.ones(len(y)), x + 1]
    best = minimize(lambda u: ((x @ u - y) ** 2).sum(), np.zeros(4), bounds=[(-side, side)] * 4)
    assert best_loss(summary) == pytest.approx(best.fun)
    assert summary["certificate"]["regret"] < summary["certificate"]["linearized_regret"]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("kernels", ["auto", "portable"])
def test_saves_and_traces_change_no_bit(tmp_path, loss, kernels):
    random = np.random.default_rng(3)
    x = np.c_[tuple(awkward_features(k, random)[0] for k in ["categories", "gaps", "late"])]
    y = random.normal(size=len(x))
    options = ["--loss", loss, *AS_READ, "--kernels", kernels]
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    run("learn", *write_table(tmp_path / "data.csv", x, y), *options, "--save", whole)
    for rows, more in [
        (slice(3), []),
        (slice(3, 150), ["--load", parts, "--trace", tmp_path / "trace.csv"]),
        (slice(150, None), ["--load", parts]),
    ]:
        table = write_table(tmp_path / "data.csv", x[rows], y[rows])
        run("learn", *table, *options, *more, "--save", parts)
    assert run_json("inspect", parts)["certificate"] == run_json("inspect", whole)["certificate"]
    assert run_json("inspect", parts)["certificate"]["bound"] > 0


def test_the_65th_feature_ends_the_exact_regret(tmp_path):
    path = write(tmp_path / "data.vw", [f"{t % 7 / 2} | w{t // 2}\n" for t in range(140)])
    report = check_certificates(tmp_path, "learn", path, *SQUARED)
    certificate, rows = report.summary["certificate"], (tmp_path / "trace.csv").read_text()
    assert [bool(row["regret"]) for row in table_of(rows)] == [True] * 128 + [False] * 12
    assert "64 features" in certificate["reason"]
    assert certificate["box"]
    assert set(report.course["figures"]["regret"]) == {certificate["regret"]} == {None}


# ---- Over a box ----


def losses_and_slopes(loss, p, y):
    """`p` has a column for each score."""
    if loss == "softmax":
        right = np.eye(3)[y.astype(int) - 1]
        return logsumexp(p, 1) - (p * right).sum(1), softmax(p, 1) - right
    p, tau = p[:, 0], 0.5 if loss == "absolute" else 0.9
    slope = ((p > y) - tau) * (2 if loss == "absolute" else 1)
    value, slope = {
        "squared": lambda: ((p - y) ** 2, 2 * (p - y)),
        "logistic": lambda: (np.logaddexp(0, -y * p), -y * expit(-y * p)),
        "hinge": lambda: (np.maximum(1 - y * p, 0), -y * (y * p < 1)),
        "poisson": lambda: (np.exp(p) - y + xlogy(y, y) - y * p, np.exp(p) - y),
    }.get(loss, lambda: (slope * (p - y), slope))()
    return value, slope[:, None]


def read_box(box, x):
    """The centred features after a column of ones, and the middle and radii of the weights."""
    x = np.c_[np.ones(len(x)), np.nan_to_num(x - [item["centre"] for item in box["features"]])]
    radii = np.array(
        [[box["level_radius"]] * len(box["level"]), *(item["radius"] for item in box["features"])]
    )
    return x, np.outer(np.eye(len(radii))[0], box["level"]), radii


def least_loss_in(box, loss, x, y, h):
    x, middle, radii = read_box(box, x)

    def total(v):
        value, slope = losses_and_slopes(loss, x @ (middle + radii * v.reshape(radii.shape)), y)
        return h @ value, (radii * (x.T @ (h[:, None] * slope))).ravel()

    return minimize(total, np.zeros(radii.size), jac=True, bounds=[(-1, 1)] * radii.size).fun


def classes_for(loss):
    return ["--classes", "1,2,3"] if loss == "softmax" else []


@pytest.mark.parametrize(
    ("rule", "loss"),
    [*(("auto", loss) for loss in LOSSES), ("ftrl", "softmax"), ("adagrad", "logistic")],
)
def test_the_bound_covers_the_best_model_in_the_printed_box(tmp_path, rule, loss):
    random = np.random.default_rng(4)
    x, y = make_data(loss, 3000 if loss == "squared" else 1500)
    x = np.c_[x, random.normal(size=(len(y), 62 if loss == "squared" else 1)).round(2)]
    if rule == "auto":
        x[:, 3] = 1.7e9 + 1e3 * x[:, 3]
        x[1:, 3][random.random(len(y) - 1) < 0.1] = np.nan
    h = random.choice([0.5, 2], len(y))
    options = ["--loss", loss, *classes_for(loss), "--rule", rule, *AS_READ]
    summary = run_json("learn", *write_table(tmp_path / "data.csv", x, y, h), *options)
    certificate, lost = summary["certificate"], loss_learned(summary, h)
    columns = {f"x{i}": column for i, column in enumerate(x.T)} | {
        "x3=(missing)": np.isnan(x[:, 3])
    }
    x = np.column_stack([columns[item["name"]] for item in certificate["box"]["features"]])
    regret = lost - least_loss_in(certificate["box"], loss, x, y, h)
    assert certificate["regret"] is None
    assert 0 < regret < certificate["bound"] < 0.9 * lost


@pytest.mark.parametrize("options", ["", "-b 5", "-q ::", "--l2 1"])
def test_the_bound_is_the_sum_of_the_tangents(tmp_path, options):
    """With 5 bits the third feature has a shared slot, as all crosses have."""
    x, y = make_data("logistic", 3000)
    table = [*write_table(tmp_path / "data.csv", x, y), *options.split()]
    p, certificate = predictions("learn", *table), run_json("learn", *table)["certificate"]
    columns = {f"x{i}": x[:, i] for i in range(3)}
    names = [item["name"].split("*") for item in certificate["box"]["features"]]
    x = np.column_stack([np.prod([columns[part] for part in name], 0) for name in names])
    x, middle, radii = read_box(certificate["box"], x)
    g = p - (y > 0)
    bound = g @ (np.log(p / (1 - p)) - middle[0, 0]) + abs(g @ x) @ radii[:, 0]
    allowance = 2e-3 if options in ("-b 5", "-q ::") else 1e-9  # for sums that are floats
    assert bound * (1 - 1e-9) <= certificate["bound"] <= bound * (1 + allowance)


def test_the_bound_on_doctor_visits_is_of_the_regrets_size():
    options = "learn", REPOSITORY / "examples/doctor-visits.csv", "--target", "visits"
    summary = run_json(*options, "--loss", "poisson")
    regret = run_json(*options, "--loss", "poisson", "--hindsight")["certificate"]["regret"]
    assert summary["certificate"]["box"]
    assert 300 < regret < summary["certificate"]["bound"] < 10 * regret


@pytest.mark.parametrize("wild", [0, 150])
def test_the_bound_pays_for_a_label_that_was_not_learned_in_full(tmp_path, wild):
    """The best model chases the wild label, which the learner limits or starts again after."""
    x, y = make_data("poisson")
    y[wild] = 5000
    table = write_table(tmp_path / "data.csv", x, y)
    summary = run_json("learn", *table, "--loss", "poisson", *AS_READ)
    least = least_loss_in(summary["certificate"]["box"], "poisson", x, y, np.ones(len(y)))
    assert 1000 < loss_learned(summary) - least < summary["certificate"]["bound"]


def test_a_wide_model_has_a_bound_at_some_rows_of_the_trace(tmp_path):
    text = "".join(f"{t % 2} | a{t} b{t} c{t % 2}\n" for t in range(1024))
    summary = run_json("learn", "--trace", tmp_path / "trace.csv", stdin=text)
    bounds = [row["bound"] for row in table_of((tmp_path / "trace.csv").read_text())]
    assert all(bounds[:500])
    assert sum(map(bool, bounds[512:])) == 32
    assert float(bounds[-1]) == summary["certificate"]["bound"]


# ---- Both ----


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_no_regret_is_above_its_bound_in_a_summary_trace_or_chart(tmp_path, rule, loss):
    x, y = bids_and_asks(200)
    table = write_table(tmp_path / "data.csv", x, y if loss == "squared" else y > 0)
    report = check_certificates(tmp_path, "learn", *table, *RULES[rule], "--hindsight")
    assert report.summary["certificate"]["regret"] > 0


def test_a_huge_negative_regret_keeps_to_its_column(tmp_path):
    x = np.random.default_rng(0).normal(size=(1000, 1))
    y = 1e6 * x[:, 0] * np.repeat([1, -1], 500)  # a drift that no fixed model follows
    text = run("learn", *write_table(tmp_path / "data.csv", x, y), *SQUARED).stdout
    figures = re.findall(r"(?m)^  (?:regret|bound) +\S+", text)
    assert float(figures[0].split()[1]) < -1e9
    assert len({len(line) for line in figures}) == 1


@pytest.mark.parametrize("level", [1e9, 1e12, 1e15])
@pytest.mark.parametrize("seed", range(3))
def test_large_counts_leave_the_regret_within_its_bound(tmp_path, level, seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(60, 2)), level + random.integers(-3, 3, 60)
    table = [*write_table(tmp_path / "data.csv", x, y), "--loss", "poisson", *AS_READ]
    check_certificates(tmp_path, "learn", *table, "--hindsight")
    for row in table_of((tmp_path / "trace.csv").read_text()):
        assert float(row["loss"]) >= 0
        assert float(row["learning_rates_regret"]) <= float(row["learning_rates_bound"])


@pytest.mark.parametrize(
    ("name", "label", "rates"),
    [("learn", 0, {"regret": 2.044845, "bound": 12.58227}), ("learn-classes", "w", None)],
)
def test_a_model_of_version_1_says_what_it_cannot_certify(tmp_path, name, label, rates):
    """`rates` is what version 1 prints after the same row."""
    kept, later = REPOSITORY / f"tests/formats/1/{name}.bregman", tmp_path / "later"
    run("learn", "--format", "csv", "--load", kept, "--save", later, stdin=f"y,a,b\n{label},1,3\n")
    certificate = run_json("inspect", later)["certificate"]
    assert (certificate["regret"], certificate["bound"], certificate["box"]) == (None,) * 3
    assert "version 1" in certificate["reason"]
    assert certificate["learning_rates"] == (rates and pytest.approx(rates, rel=1e-5))
