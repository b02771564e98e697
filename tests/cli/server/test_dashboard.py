"""The dashboard, in headless Chromium."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

from browser import browser, console_errors  # noqa: F401
from serving import wait_until

pytestmark = pytest.mark.release_only

BEST = '<img src=x onerror="document.title=1">'
ARMS = [BEST, "</script><b>bold</b> &amp;", "__proto__", "time"]

CELLS = """return [...document.querySelectorAll("#arms tr")].map(
  (row) => [...row.cells].map((cell) => cell.textContent));"""

# Where the bands under that element begin and end, as shares of their bars.
BANDS = """return [...document.querySelectorAll(`#${arguments[0]} .band`)].map((band) => {
  const own = band.getBoundingClientRect(), bar = band.parentNode.getBoundingClientRect();
  return [own.left, own.right].map((edge) => (edge - bar.left) / bar.width);
});"""

AMBER = """
const canvas = document.querySelector("#share canvas");
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((red, i) => i % 4 === 0 && red === 240 && data[i + 1] === 180).length;
"""

# How many of a chart's pixels have the colour of the first row's swatch.
PIXELS = """
const colour = document.querySelector("#arms .swatch").style.background.match(/\\d+/g);
const canvas = document.querySelector(`#${arguments[0]} canvas`);
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
let line = 0, band = 0;
for (let i = 0; i < data.length; i += 4)
  if (colour.every((part, j) => Math.abs(part - data[i + j]) < 8))
    data[i + 3] > 200 ? line++ : band++;
return [line, band];
"""


@pytest.fixture
def page(browser):  # noqa: F811
    console_errors(browser)
    yield browser
    browser.get("about:blank")  # or it would go on asking a port that the server has given up


def text(page, id):
    return page.execute_script("return document.getElementById(arguments[0]).innerText", id)


def test_it_shows_the_winner_and_charts_with_names_as_text(page, server, crowd):
    for _ in range(20):
        made = crowd.post("decide", [{"arms": ARMS}] * 50)
        paid = [{"id": d["id"], "reward": 0.8 if d["arm"] == BEST else 0.2} for d in made]
        crowd.post("reward", paid)
    status = server.close_windows()
    server.ok("POST", "/v1/experiments/young/decide", {"arms": ["x"]})
    page.get(server.url)
    wait_until(lambda: text(page, "winner") == "No winner yet")
    assert text(page, "explanation") == f"{BEST} leads so far, but {status['withheld']}."
    assert "wait_seconds is 24 hours. No rule can" in text(page, "limits")
    server.put(wait_seconds=0)
    page.refresh()
    wait_until(lambda: text(page, "winner") == f"{BEST} is the winner")
    assert "confidence" in text(page, "explanation")
    rows = page.execute_script(CELLS)
    best = status["arms"][BEST]
    assert sorted(row[0] for row in rows) == sorted(ARMS)
    assert rows[0][1:5] == [str(best["decisions"]), f"{best['decisions'] / 10:.1f}%", "0.8", "0.8"]
    assert [float(end) for end in rows[0][5].split(" to ")] == pytest.approx(best["interval"], 0.01)

    assert page.execute_script(PIXELS, "share")[0] > 300
    assert min(page.execute_script(PIXELS, "reward")) > 300
    for chart in ["share", "reward"]:
        latest = text(page, f"{chart}-legend")
        plot = page.find_element("id", chart)
        page.execute_script("arguments[0].scrollIntoView()", plot)
        ActionChains(page, 0).move_to_element_with_offset(plot, -200, 0).perform()
        assert latest != text(page, f"{chart}-legend")
        assert all(name in latest for name in ARMS)
    assert page.find_elements("css selector", "body img, body script") == []
    assert page.find_elements("xpath", "//b[.='bold']") == []
    assert page.title == "Bregman"

    phone = {"width": 375, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    wait_until(lambda: page.execute_script("return document.documentElement.scrollWidth") <= 375)
    assert page.find_element("css selector", "#arms td").size["width"] > 200
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    Select(page.find_element("id", "experiments")).select_by_visible_text("young")
    wait_until(lambda: text(page, "lift") == "No results yet")
    assert not page.find_element("id", "charts").is_displayed()
    assert console_errors(page) == []


def play(server, crowd, pays, batches):
    for _ in range(batches):
        made = crowd.post("decide", [{"arms": list(pays)}] * 50)
        crowd.post("reward", [{"id": d["id"], "reward": pays[d["arm"]]} for d in made])
        status = server.close_windows()
    return status


def test_it_leads_with_no_more_lift_than_is_proved(page, server, crowd):
    def headline(**settings):
        server.put(**settings)
        page.get(server.url)
        wait_until(lambda: text(page, "lift"))
        return text(page, "lift")

    pays = {BEST: 0.2, "new": 0.8}
    server.decide(list(pays))
    server.close_windows()
    assert headline() == "No proven difference from choosing at random"
    assert headline(control="typo") == "Nothing yet to compare with always showing “typo”"
    server.put(control=BEST)
    lift = play(server, crowd, pays, 16)["lift"]
    assert headline() == f"The experiment has earned more than always showing “{BEST}”"
    low, high = lift["interval"]
    assert f"between +{low:.3g} and +{high:.3g} per decision" in text(page, "lift-words")
    assert "slower rewards could still change it" in text(page, "lift-note")
    assert page.execute_script(BANDS, "lift-bar")[0][0] > 0.5
    new, control = page.execute_script(BANDS, "arms")
    assert control[0] < control[1] < new[0] < new[1]
    assert page.execute_script(CELLS)[1][0] == f"{BEST} (control)"
    assert (text(page, "alarms"), page.execute_script(AMBER)) == ("", 0)
    assert page.find_elements("css selector", "body img") == []
    assert headline(control="new") == "The experiment has earned less than always showing “new”"
    assert console_errors(page) == []


def test_it_speaks_of_slots_for_slates(page, server):
    server.reward(server.decide(slots=2)["id"], 1, slot=0)
    server.close_windows()
    page.get(server.url)
    wait_until(lambda: "Over 1 decision it earned 0.5 per slot." in text(page, "lift-words"))
    assert "mean over the slots" in text(page, "footnote")
    assert console_errors(page) == []


def test_it_marks_the_alarms(page, server, crowd):
    server.put(rule="tracking")
    assert play(server, crowd, {"a": 1, "b": 0}, 8)["alarms"] == 0
    assert play(server, crowd, {"a": 0, "b": 1}, 8)["alarms"] == 1
    page.get(server.url)
    wait_until(lambda: "seems to have changed once" in text(page, "alarms"))
    assert page.execute_script(AMBER) > 100


def test_it_asks_for_the_token(page, start):
    server = start(token="s3cret", BREGMAN_TOKEN="s3cret")
    server.reward(server.decide(["only"])["id"], 1)
    server.close_windows()
    page.get(server.url)
    wait_until(lambda: "needs its token" in text(page, "notice"))
    field = page.find_element("id", "token")
    field.send_keys("wrong\n")
    wait_until(lambda: "not the server's token" in text(page, "notice"))
    field.clear()
    field.send_keys("s3cret\n")
    wait_until(
        lambda: text(page, "explanation").startswith("only leads so far, but fewer than two")
    )
    assert "s3cret" not in page.current_url and not field.is_displayed()
    assert all("401" in error for error in console_errors(page))
