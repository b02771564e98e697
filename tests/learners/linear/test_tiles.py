"""`--nonlinear`: what it learns, that it is never worse, and what it certifies and saves."""

import numpy as np
import pytest
from scipy.special import expit

from certificate_support import check_certificates
from linear_support import LOSSES, predictions, results, vw_lines, write
from support import run, run_json

NONLINEAR = ["--nonlinear", "--shuffle", "no"]


def bumps(rows, seed=0, columns=3):
    """A curve and an interaction, of which a line can explain nothing. Their variance is 1.8."""
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, columns)).round(4)
    return x, np.sign(x[:, 0] * x[:, 1]) + 3 * x[:, 2] ** 2 - 1


def labels_for(loss, score, seed=0):
    random = np.random.default_rng(seed)
    if loss in ("logistic", "hinge"):
        return np.where(random.random(len(score)) < expit(4 * score), 1, -1)
    if loss == "softmax":
        return np.digitize(score + random.normal(0, 0.1, len(score)), [-1, 0.5]) + 1
    if loss == "poisson":
        return random.poisson(np.exp(score))
    return (score + random.normal(0, 0.1, len(score))).round(4)


def write_table(path, x, y, **more):
    names = ["y", *(f"x{i}" for i in range(x.shape[1])), *more]
    rows = zip(y.tolist(), *x.T.tolist(), *(c.tolist() for c in more.values()), strict=True)
    lines = [",".join(map(str, row)).replace("nan", "") + "\n" for row in rows]
    return write(path, [",".join(names) + "\n", *lines])


def halves(tmp_path, x, y, rows, **more):
    return [
        write_table(tmp_path / name, x[part], y[part], **{k: v[part] for k, v in more.items()})
        for name, part in (("train.csv", slice(rows)), ("test.csv", slice(rows, None)))
    ]


def losses(train, test, *options):
    """The progressive loss, and the saved model's on other rows."""
    model = train.with_suffix(".model")
    learned = run_json("learn", train, "--shuffle", "no", "--save", model, *options)
    return np.array([learned["mean_loss"], run_json("predict", model, test)["mean_loss"]])


def over_linear(train, test, *options):
    return losses(train, test, "--nonlinear", *options) / losses(train, test, *options)


# ---- What it learns ----


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_learns_what_no_line_can(tmp_path, loss):
    x, score = bumps(4000)
    ratios = over_linear(*halves(tmp_path, x, labels_for(loss, score), 3000), "--loss", loss)
    assert (ratios < [0.55, 0.4]).all()


@pytest.mark.parametrize("blank", ["numbers", "categories"])
def test_a_missing_cell_interacts_with_other_columns(tmp_path, blank):
    x, _ = bumps(3000)
    gone = x[:, 0] > 0.4
    y = np.where(gone, 2, -1) * x[:, 1]
    x[:, 0] = np.where(gone, np.nan, x[:, 2]) if blank == "numbers" else 0
    shop = np.where(gone & (blank == "categories"), "", "near bay")
    assert losses(*halves(tmp_path, x, y, 2500, shop=shop), "--nonlinear")[1] < 0.05 * y.var()


@pytest.mark.parametrize("form", ["csv", "vw"])
def test_categories_interact(tmp_path, form):
    random = np.random.default_rng(0)
    shop, day = random.integers(8, size=(2, 3000))
    y = random.normal(size=(8, 8))[shop, day]
    shops, days = np.char.add("s ", shop.astype(str)), np.char.add("d", day.astype(str))
    files = halves(tmp_path, np.empty((3000, 0)), y, 2500, shop=shops, day=days)
    if form == "vw":
        words = random.integers(10**6, size=(3000, 2))
        rows = zip(y, shop, day, words, strict=True)
        lines = [f"{v} |c shop={s} day={d} |w a{a} a{b}\n" for v, s, d, (a, b) in rows]
        files = write(tmp_path / "a.vw", lines[:2500]), write(tmp_path / "b.vw", lines[2500:])
    assert losses(*files, "--nonlinear")[1] < 0.02


def test_rows_count_by_their_weights(tmp_path):
    x, y = bumps(5000)
    true = np.arange(5000) % 2 == 0
    train = write_table(tmp_path / "a.csv", x, np.where(true, y, -y), h=np.where(true, 5, 0.05))
    test = write_table(tmp_path / "b.csv", *bumps(500, seed=1))
    assert losses(train, test, "--nonlinear", "--weight", "h")[1] < 0.25


def test_a_class_may_come_after_the_tiles(tmp_path):
    x, _ = bumps(2000)
    y = np.where(x[:, 0] * x[:, 1] > 0, "a", "b")
    y[(np.arange(2000) > 600) & (abs(x[:, 2]) < 0.3)] = "c"
    assert over_linear(*halves(tmp_path, x, y, 1700), "--loss", "softmax")[1] < 0.4


def test_a_thousand_columns_get_the_capped_curves(tmp_path):
    x, _ = bumps(900, columns=1000)
    train, test = halves(tmp_path, x.round(2), 3 * x[:, 777] ** 2, 700)
    assert over_linear(train, test)[1] < 0.5
    assert run_json("learn", train, *NONLINEAR)["nonlinear"]["curves"] == 64


@pytest.mark.parametrize("unit", [2.0**-200, 2.0**60])
def test_units_change_nothing(tmp_path, unit):
    x, y = bumps(700)
    usual = predictions("learn", write_table(tmp_path / "a.csv", x, y), *NONLINEAR)
    scaled = predictions("learn", write_table(tmp_path / "b.csv", x * unit, y * 1024), *NONLINEAR)
    assert ((scaled / 1024 - y) ** 2).mean() == pytest.approx(((usual - y) ** 2).mean(), rel=0.2)


@pytest.mark.parametrize("place", [300, 1500, 2300])
def test_one_wild_label_does_not_spoil_it(tmp_path, place):
    x, y = bumps(4500)
    y[place] = 1e9
    assert losses(*halves(tmp_path, x, y, 4000), "--nonlinear")[1] < 0.3


# ---- Never worse ----


@pytest.mark.parametrize("passes", [1, 10])
@pytest.mark.parametrize(("rows", "noise"), [(300, 2), (3000, 2), (3000, 0.01)])
def test_where_a_line_is_right_it_is_no_worse(tmp_path, rows, noise, passes):
    x = np.random.default_rng(0).normal(size=(rows + 2000, 9))
    y = x[:, :8].sum(1) + noise * x[:, 8]
    assert (over_linear(*halves(tmp_path, x[:, :8], y, rows), "--passes", passes) < 1.03).all()


@pytest.mark.parametrize("drift", ["trend", "walk", "flips"])
def test_under_drift_it_is_no_worse(tmp_path, drift):
    random, t = np.random.default_rng(0), np.arange(5000)
    x = np.c_[t, random.normal(size=(5000, 3))]
    y = random.normal(0, 0.3, 5000) + {
        "trend": t / 300 + x[:, 1],
        "walk": random.normal(0, 0.1, 5000).cumsum() + x[:, 1],
        "flips": np.where(t // 1300 % 2, 1, -1) * x[:, 1],
    }[drift]  # fmt: skip
    assert (over_linear(*halves(tmp_path, x, y, 4500)) < 1.03).all()


def test_sorted_rows_are_learned_again_with_tiles(tmp_path):
    x, y = bumps(3000)
    order = np.argsort(x[:, 2])
    train = write_table(tmp_path / "a.csv", x[order], y[order])
    run("learn", train, "--nonlinear", "--save", tmp_path / "model")
    test = write_table(tmp_path / "b.csv", *bumps(500, seed=1))
    assert run_json("predict", tmp_path / "model", test)["mean_loss"] < 0.2


# ---- Honesty ----


@pytest.mark.parametrize("cut", [127, 128, 400, 511, 512, 2047, 2048])
def test_no_prediction_depends_on_its_label_or_a_later_row(tmp_path, cut):
    (x, y), (other_x, other_y) = bumps(2100), bumps(2100, seed=cut)
    other_x[: cut + 1], other_y[:cut] = x[: cut + 1], y[:cut]
    first = predictions("learn", write_table(tmp_path / "a.csv", x, y), *NONLINEAR)
    second = predictions("learn", write_table(tmp_path / "b.csv", other_x, other_y), *NONLINEAR)
    assert (first[: cut + 1] == second[: cut + 1]).all()
    assert first[cut + 1] != second[cut + 1]


@pytest.mark.parametrize("seed", range(4))
def test_the_regret_is_that_of_the_predictions_against_least_squares(tmp_path, seed):
    random = np.random.default_rng(seed)
    x, y = bumps(1000, seed)
    y = [y, x[:, 0], y * np.sign(np.arange(1000) - 600), 0 * y][seed] + random.standard_t(3, 1000)
    h = random.exponential(size=1000)
    data = [write_table(tmp_path / "a.csv", x, y, h=h), "--weight", "h", *NONLINEAR]
    certificate = check_certificates(tmp_path, "learn", *data).summary["certificate"]
    best = np.linalg.lstsq(np.c_[np.ones(1000), x] * np.sqrt(h)[:, None], y * np.sqrt(h))[1][0]
    lost = h @ (predictions("learn", *data) - y) ** 2
    assert certificate["regret"] == pytest.approx(lost - best, rel=1e-6)
    assert "linear model" in certificate["against"]


@pytest.mark.parametrize("loss", LOSSES)
def test_the_bounds_hold_against_both_saved_models(tmp_path, loss):
    """Each box holds its saved model, and by convexity no blend loses more than the worse one."""
    x, score = bumps(2000)  # so one layer has covered every row
    data = [write_table(tmp_path / "a.csv", x, labels_for(loss, score)), "--loss", loss]
    data += ["--classes", "1,2,3"] * (loss == "softmax")
    learned = run_json("learn", *data, *NONLINEAR, "--save", tmp_path / "tiled")
    run("learn", *data, "--shuffle", "no", "--save", tmp_path / "linear")
    linear, tiled = (
        2000 * (learned["mean_loss"] - run_json("predict", tmp_path / name, data[0])["mean_loss"])
        for name in ("linear", "tiled")
    )
    certificate = learned["certificate"]
    assert linear <= certificate["bound"] < 0
    assert learned["nonlinear"]["share"] > 0.8
    assert 0 < tiled <= certificate["tiled"]["bound"] <= 2000 * learned["mean_loss"] * (1 + 1e-9)
    assert "curves and tiles" in certificate["tiled"]["against"]


# ---- The saved model ----


@pytest.mark.parametrize("rows", [100, 128, 600])
def test_a_saved_model_holds_no_row(tmp_path, rows):
    x = np.random.default_rng(0).normal(size=(rows, 3))
    data = write_table(tmp_path / "a.csv", x, x[:, 0] * x[:, 1])
    run("learn", data, *NONLINEAR, "--save", tmp_path / "model")
    saved = (tmp_path / "model").read_bytes()
    assert not any(value.tobytes() in saved for value in x.ravel())


def test_a_loaded_model_goes_on_as_it_would_have_until_the_next_stage(tmp_path):
    x, y = bumps(5000)
    whole = predictions("learn", write_table(tmp_path / "all.csv", x, y), *NONLINEAR)
    first, rest = halves(tmp_path, x, y, 1000)
    run("learn", first, *NONLINEAR, "--save", tmp_path / "model")
    later = predictions("learn", rest, "--load", tmp_path / "model")
    assert (later[:1048] == whole[1000:2048]).all()
    assert ((later - y[1000:]) ** 2).mean() < 1.5 * ((whole - y)[1000:] ** 2).mean()


def test_tiles_are_not_listed_as_features(tmp_path):
    data = write_table(tmp_path / "a.csv", *bumps(600))
    summary = run_json("learn", data, *NONLINEAR, "--save", tmp_path / "model")
    assert summary["features"] == summary["nonlinear"]["curves"] == 3
    assert {row["feature"] for row in results("inspect", tmp_path / "model")} <= {"x0", "x1", "x2"}
    assert "3 curves and 96 tilings" in run("inspect", tmp_path / "model").stdout


@pytest.mark.parametrize("loss", ["squared", "softmax"])
@pytest.mark.parametrize("shared", [False, True])
def test_merged_shards_beat_one_and_learn_on(tmp_path, loss, shared):
    x, score = bumps(5600)
    lines = vw_lines(x, labels_for(loss, score))
    start, test = [*NONLINEAR, "--loss", loss], write(tmp_path / "test.vw", lines[4200:])
    if shared:
        run("learn", write(tmp_path / "a.vw", lines[:600]), *start, "--save", tmp_path / "first")
        start = ["--load", tmp_path / "first"]
    shards = [tmp_path / f"shard{k}" for k in range(3)]
    for k, shard in enumerate(shards):
        run("learn", write(tmp_path / "a.vw", lines[600 + k : 4200 : 3]), *start, "--save", shard)
    merged = run_json("merge", *shards, "--save", tmp_path / "merged")
    assert merged["nonlinear"]["tilings"] == (96 if shared else 288)
    each = np.mean([run_json("predict", shard, test)["mean_loss"] for shard in shards])
    assert run_json("predict", tmp_path / "merged", test)["mean_loss"] < each
    assert run_json("learn", test, "--load", tmp_path / "merged")["mean_loss"] < 1.2 * each


def test_more_tilings_than_fit_do_not_blur_a_merged_model(tmp_path):
    x, y = bumps(5200)
    shards = [tmp_path / f"shard{k}" for k in range(8)]
    for k, shard in enumerate(shards):
        rows = write_table(tmp_path / "a.csv", x[k:4800:8], y[k:4800:8])
        run("learn", rows, *NONLINEAR, "--bits", 15, "--save", shard)
    run("merge", *shards, "--save", tmp_path / "merged")
    test = write_table(tmp_path / "b.csv", x[4800:], y[4800:])
    losses = [run_json("predict", m, test)["mean_loss"] for m in (tmp_path / "merged", *shards)]
    assert losses[0] < 1.1 * max(losses[1:])


def test_rare_words_stay_linear(tmp_path):
    words = np.random.default_rng(0).integers(5000, size=(600, 5))
    lines = [f"{row[0] % 7} | {' '.join(f'w{w}' for w in row)}\n" for row in words]
    data = [write(tmp_path / "a.vw", lines), "--loss", "squared"]
    assert (predictions("learn", *data, "--nonlinear") == predictions("learn", *data)).all()
    assert "linear so far" in run("learn", *data, "--nonlinear").stdout


def test_other_rules_are_refused():
    assert (
        "--rule auto" in run("learn", "--nonlinear", "--l1", "1", stdin="1 | a\n", status=2).stderr
    )


@pytest.mark.parametrize("direction, rows_a_day", [(1, 1), (-1, 1), (1, 200)])
def test_a_trend_goes_on_beside_the_tiles(tmp_path, direction, rows_a_day):
    """The line finds the slope, and the tiles find the bumps, so only the noise is left."""
    x, score = bumps(6000)
    day = np.arange(6000) // rows_a_day * rows_a_day
    y = labels_for("squared", score + day / 300)
    train, later = halves(tmp_path, x, y, 4000, day=direction * day)
    linear, tiled = (losses(train, later, *options)[1] for options in ([], ["--nonlinear"]))
    assert tiled < linear - 1
