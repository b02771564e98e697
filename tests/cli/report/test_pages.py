"""Every report in headless Chromium, at the widths of a desktop and of a phone."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains

from browser import browser, console_errors  # noqa: F401
from report_support import EXAMPLES, as_csv, make_report
from support import run

pytestmark = pytest.mark.release_only

MARKUP = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "<b>\"&amp;'</b>"]
RANDOM = np.random.default_rng(0)
CELLS = RANDOM.uniform(size=(200, 3)).round(3)
MANY = as_csv(["y", *(f"regional_model_{i}" for i in range(300))], RANDOM.normal(size=(60, 301)))
QUOTED = as_csv(MARKUP, []).strip().split(",")
LOG = "arm,probability,reward\n" + "".join(f"{QUOTED[i % 3]},0.333,{i % 2}\n" for i in range(200))
LABELLED = f"y,{QUOTED[0]}\n" + "".join(f"{QUOTED[1 + (x > y)]},{x}\n" for x, y, _ in CELLS)

WITH_MARKUP = {
    "play": (["play"], as_csv(MARKUP, CELLS), "regret path loss shares"),
    "play in a ball": (
        ["play", "--set", "ball:1"],
        as_csv(MARKUP[1:], CELLS[:, 1:]),
        "regret path loss",
    ),
    "combine": (
        ["combine"],
        as_csv(["y", *MARKUP[1:]], CELLS),
        "loss shares regret experts",
    ),
    "combine with intervals": (
        ["combine", "--interval", "0.9"],
        "series,cutoff,time,y,a,b\n"
        + "".join(
            f"{as_csv([name], []).strip()},{t},{t + step},{(t + step) % 5},{t % 3},{4 + step}\n"
            for name in MARKUP[1:]
            for t in range(9)
            for step in (1, 2)
        ),
        "loss intervals coverage series horizons shares regret experts",
    ),
    "portfolio": (
        ["portfolio", "--prices"],
        as_csv(MARKUP, CELLS + 5),
        "loss shares regret wealth drawdown",
    ),
    "learn": (
        ["learn", "--positive", MARKUP[2]],
        LABELLED,
        "loss calibration regret effects curve-1 features",
    ),
    "learn with curves": (
        ["learn", "--nonlinear"],
        f"y,{QUOTED[0]},{QUOTED[2]}\n"
        + "".join(
            f"{QUOTED[int(3 * x * y**0.3)]},{x},{QUOTED[int(3 * y) % 3]}\n" for x, y, _ in CELLS
        ),
        "loss calibration regret effects curve-1 curve-2",
    ),
    "bandit play": (
        ["bandit", "play", "--rewards"],
        as_csv(MARKUP, CELLS),
        "loss arms shares regret",
    ),
    "bandit learn": (["bandit", "learn"], LOG, "estimates loss arms shares"),
    "bandit evaluate": (
        ["bandit", "evaluate", "--policy", f"arm:{MARKUP[0]}"],
        LOG,
        "estimates loss arms shares",
    ),
}

AWKWARD = {
    "no rounds": ("play", "a,b\n", ""),
    "one round": ("play --set l1:1", "0,0\n", "regret path loss"),
    "huge numbers": ("play --set box:0,1e30", "1e30,-1\n-1e30,1\n", "regret path loss"),
    "no set": ("play --set all --step constant:1 --loss unknown", "1,2\n3,4\n", "path"),
    "a single point": ("play --set capped-simplex:0.5", "1,2\n3,4\n", "regret path loss shares"),
    "no outcomes": ("combine", "date,y,a,b\n2024-01-01,,1,2\n", "shares regret"),
    "an interval that waits": (
        "combine --interval 0.9",
        "date,y,a,b\n2024-01-01,,1,2\n",
        "intervals shares regret",
    ),
    "ruin": ("portfolio --relatives", "a,b\n2,1\n0,0\n1,1\n", "loss shares regret wealth drawdown"),
    "no labels": ("learn --format vw", "|a x\n", ""),
    "hinge": ("learn --loss hinge", "y,x\n1,2\n0,1\n1,3\n", "loss regret effects curve-1 features"),
    "no estimate": ("bandit evaluate --policy arm:b", "arm,probability,cost\na,1,0\n", "arms"),
    "no bound": ("play --rule leader --set ball:1", "1,2\n3,4\n", "regret path loss"),
    "no gradient": ("play --rule one-point:2 --set box:0,1", "1,2\n3,4\n", "regret path loss"),
    "one simulated round": ("simulate turn --rounds 1", "", "rules final bound-1 bound-2"),
    "300 experts": ("combine", MANY, "loss shares regret experts"),
}

LOOK = """
const all = (selector) => [...document.querySelectorAll(selector)];
const isPainted = (plot) => [...plot.querySelectorAll("canvas")].some((canvas) => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 60);  // not grey
});
const sticksOut = (part) =>
  part.getBoundingClientRect().right > part.closest("section").getBoundingClientRect().right;
const overlaps = (scale) => [...scale.children]
  .filter((label) => label.style.visibility !== "hidden")
  .map((label) => label.getBoundingClientRect())
  .some((box, i, boxes) => i > 0 && box.left < boxes[i - 1].right);
return {
  crowded: all(".scale").some(overlaps),
  charts: all("#charts section").map((section) => section.id).join(" "),
  blank: all(".plot").filter((plot) => !isPainted(plot)).map((plot) => plot.parentNode.id),
  requests: performance.getEntriesByType("resource").map((entry) => entry.name),
  scripts: document.scripts.length,
  injected: all("img, h1 *, h2 *, .note *, pre *, .name span *, text *").length,
  too_wide: document.documentElement.scrollWidth > arguments[0] ||
            all("canvas, svg, .legend b, .value").some(sticksOut),
  nonsense: all("header, #tiles, #charts")
    .some((part) => /NaN|\\bnan\\b|undefined|null|Infinity/.test(part.innerHTML)),
};
"""


def show(chrome, report, width):
    screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 500}
    chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    chrome.get(report.path.as_uri())


def check(chrome, report, charts, widths=(1200, 360), may_be_grey=False):
    for width in widths:
        show(chrome, report, width)
        assert console_errors(chrome) == []
        seen = chrome.execute_script(LOOK, width)
        assert seen == {
            "charts": charts,
            "blank": seen["blank"] if may_be_grey else [],
            "crowded": False,
            "requests": [],
            "scripts": 4,
            "injected": 0,
            "too_wide": False,
            "nonsense": False,
        }


def text_of(chrome, selector):
    return chrome.find_element("css selector", selector).get_attribute("textContent")


@pytest.mark.parametrize("case", WITH_MARKUP)
def test_a_page_draws_its_charts_and_names_stay_text(browser, case, tmp_path):  # noqa: F811
    arguments, table, charts = WITH_MARKUP[case]
    (tmp_path / "<i>&.csv").write_text(table)
    report = make_report(tmp_path, *arguments, "<i>&.csv")
    check(browser, report, charts)
    assert MARKUP[2] in text_of(browser, "#charts")
    assert browser.title.endswith("<i>&.csv")
    assert browser.find_element("tag name", "body").text.startswith(report.headline)


@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_run_still_gives_a_sound_page(browser, case, tmp_path):  # noqa: F811
    arguments, table, charts = AWKWARD[case]
    report = make_report(tmp_path, *arguments.split(), stdin=table)
    check(browser, report, charts, widths=[360], may_be_grey=True)


def test_predict_has_no_regret_and_a_resumed_run_says_so(browser, tmp_path):  # noqa: F811
    data = EXAMPLES / "digits.csv"
    run("learn", data, "--target", "digit", "--loss", "softmax", "--save", tmp_path / "model")
    model = "effects curve-1 curve-2 curve-3 curve-4 curve-5 curve-6 features"
    check(browser, make_report(tmp_path, "predict", "model", data), f"loss calibration {model}")
    report = make_report(tmp_path, "learn", data, "--load", "model")
    check(browser, report, f"loss calibration regret {model}", widths=[1200])
    assert "Earlier runs are included" in text_of(browser, "#regret")
    assert "learned before" in text_of(browser, ".warning")


def test_a_bound_alone_is_not_called_the_regret(browser, tmp_path):  # noqa: F811
    for loss, words in [("absolute", "At most how much worse"), ("squared", "How much worse")]:
        table = as_csv(["y", "a", "b"], CELLS)
        show(browser, make_report(tmp_path, "learn", "--loss", loss, stdin=table), 1200)
        assert words in text_of(browser, "#regret")


@pytest.mark.parametrize(
    ("scenario", "charts"),
    [
        ("alternating", "rules final bound-2"),
        ("sgd", "rules final bound-1 bound-2"),
        ("against-ucb", "rules final bound-2 bound-3"),
    ],
)
def test_a_simulation_charts_each_rule_that_has_a_bound(browser, scenario, charts, tmp_path):  # noqa: F811
    check(browser, make_report(tmp_path, "simulate", scenario, "--rounds", 2000), charts)


@pytest.mark.parametrize("days", [3, 40, 400, 1000, 1430, 9000])
def test_dates_are_labelled_on_a_phone(browser, days, tmp_path):  # noqa: F811
    dates = np.datetime64("2012-01-31") + np.linspace(0, days, 4).astype(int)
    table = "date,y,a,b\n" + "".join(f"{date},1,2,4\n" for date in dates)
    show(browser, make_report(tmp_path, "combine", stdin=table), 360)
    assert browser.find_elements("css selector", "#loss .dygraph-axis-label-x")


def test_the_legend_names_few_of_many_experts_and_follows_the_pointer(browser, tmp_path):  # noqa: F811
    show(browser, make_report(tmp_path, "combine", stdin=MANY), 1200)
    assert "291 other forecasters" in text_of(browser, "#shares .legend")
    values = browser.find_elements("css selector", "#shares .legend b")
    assert sum(float(value.text[:-1]) for value in values) == pytest.approx(100, abs=0.5)
    assert text_of(browser, "#loss .when") == "round 60:"
    ActionChains(browser).move_to_element(browser.find_element("css selector", ".plot")).perform()
    assert 20 < int(text_of(browser, "#loss .when").split()[1][:-1]) < 40


def test_unprojected_points_are_drawn_outside_the_set(browser, tmp_path):  # noqa: F811
    """From the centre of the unit ball, a step of 1.25 to the right is projected back to 1."""
    options = ["--set", "ball:1", "--step", "constant:1"]
    show(browser, make_report(tmp_path, "play", *options, stdin="-1.25,0\n"), 1200)
    start, end, beyond = (
        float(point.get_attribute("cx"))
        for kind in ("decision", "unprojected")
        for point in browser.find_elements("class name", kind)
    )
    assert end > start
    assert (beyond - start) / (end - start) == pytest.approx(1.25)
