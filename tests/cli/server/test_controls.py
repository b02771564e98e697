"""The dashboard's buttons, and what a page of another site can do, in headless Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium.webdriver.support.select import Select

from browser import browser, console_errors  # noqa: F401
from serving import EXPERIMENT, wait_until

pytestmark = [pytest.mark.release_only, pytest.mark.parametrize("token", [None, "s3cret"])]

SAFE = ' <img src=x onerror="document.title=1">  safe'

# Every way in which a page can ask. It is even given the token.
ATTEMPTS = """
const [url, token, done] = arguments, headers = {"Content-Type": "application/json"};
const form = Object.assign(document.createElement("form"),
  {method: "POST", action: `${url}/decide`, enctype: "text/plain", target: "sink"});
form.append(Object.assign(document.createElement("input"), {name: '{"arms":["x', value: '"]}'}));
document.body.append(form);
const attempts = [new Promise((loaded) => (document.getElementById("sink").onload = loaded))];
form.submit();
for (const mode of ["cors", "no-cors"])
  for (const more of [{}, {headers}, {headers: {...headers, Authorization: `Bearer ${token}`}}])
    attempts.push(
      fetch(url, {method: "DELETE", mode, ...more}),
      fetch(url, {method: "PUT", mode, body: '{"paused": "a"}', ...more}),
      fetch(`${url}/decide`, {method: "POST", mode, body: new Blob(['{"arms": ["x"]}']), ...more}));
Promise.allSettled(attempts).then(() => done());
"""


@pytest.fixture
def server(start, token):
    return start(token=token, **({"BREGMAN_TOKEN": token} if token else {}))


@pytest.fixture
def page(browser, server, token):  # noqa: F811
    server.decide(["a", SAFE])
    browser.get(server.url)
    if token:
        wait_until(browser.find_element("id", "token").is_displayed)
        browser.find_element("id", "token").send_keys(token + "\n")
    wait_until(browser.find_element("id", "pause").is_displayed)
    console_errors(browser)
    yield browser
    browser.get("about:blank")


def press(page, form):
    button = page.find_element("css selector", f"#{form} button")
    wait_until(lambda: button.is_displayed() and button.is_enabled())
    button.click()


def delete(page, typed):
    field = page.find_element("id", "delete-name")
    if not field.is_displayed():
        page.find_element("css selector", "#deleting summary").click()
    wait_until(field.is_enabled)
    field.clear()
    field.send_keys(typed)
    press(page, "delete")


def says(page, id, words):
    wait_until(lambda: words in page.find_element("id", id).text)


def test_it_pauses_resumes_and_deletes(page, server):
    Select(page.find_element("id", "pause-arm")).select_by_index(0)
    press(page, "pause")
    says(page, "resume", "<img src=x")
    assert server.decide(["a", SAFE])["arm"] == server.status()["settings"]["paused"] == SAFE
    press(page, "resume")
    wait_until(page.find_element("id", "pause").is_displayed)
    assert server.status()["settings"]["paused"] is None

    server.ok("PUT", "/v1/experiments/f-1.x", {})
    delete(page, "f-1.x")
    assert page.find_element("id", "delete-name").get_property("validationMessage")
    assert server.ok("GET", "/v1/experiments") == {"experiments": ["e", "f-1.x"]}
    delete(page, "e")
    says(page, "outcome", "e is deleted.")
    assert server.ok("GET", "/v1/experiments") == {"experiments": ["f-1.x"]}
    wait_until(lambda: page.find_element("id", "doomed").get_property("textContent") == "f-1.x")
    delete(page, "f-1ox")
    assert page.find_element("id", "delete-name").get_property("validationMessage")
    delete(page, "f-1.x")
    says(page, "notice", "There is no experiment yet")
    assert not page.find_element("id", "experiment").is_displayed()
    assert page.title == "Bregman" and console_errors(page) == []


def test_another_site_can_neither_change_nor_frame_it(page, server, token, tmp_path):
    (tmp_path / "site").mkdir()
    frames = f'<iframe id=framed src="{server.url}/"></iframe><iframe id=sink name=sink></iframe>'
    (tmp_path / "site/index.html").write_text(frames)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        page.get(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    before = server.status()
    page.execute_async_script(ATTEMPTS, server.url + EXPERIMENT, token)
    assert server.status() == before
    replies = server.ok("GET", "/metrics").decode()
    assert 'code="405"' in replies and f'code="{401 if token else 403}"' in replies
    page.switch_to.frame("framed")
    assert page.find_elements("id", "controls") == []
