"""Redraw docs/pictures from the reports that the commands in the docs write, and the examples.

Run it after `make`, `scripts/setup.sh test` and `pip install . -r requirements/pictures.txt`.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from example_pictures import draw_examples
from selenium import webdriver

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BREGMAN_BUILD", REPOSITORY / "build")).resolve()
DOCS = REPOSITORY / "docs"

# By picture: the page that it is taken from, and its cards. With none, it shows the whole top.
PICTURES = {
    "regret": ("regret.html", ["rules", "bound-2"]),
    "descent": ("descent.html", ["regret", "path"]),
    "mirror": ("mirror.html", ["rules", "final"]),
    "experts": ("experts.html", ["loss", "shares"]),
    "sgd": ("sgd.html", ["bound-1", "bound-2"]),
    "bandits": ("bandits.html", ["rules", "bound-2"]),
    "report": ("experts.html", []),
}

KEEP_CARDS = """
const [cards] = arguments;
const unwanted = cards.length > 0
  ? `header, #tiles, #details, footer, #charts > :not(#${cards.join(", #")})` : "#details, footer";
document.querySelectorAll(unwanted).forEach((part) => part.remove());
document.querySelector("#charts").style.margin = 0;
document.body.style.padding = "16px";
dispatchEvent(new Event("resize"));
"""


def run_the_tour(folder: Path) -> None:
    (folder / "examples").symlink_to(REPOSITORY / "examples")
    variables = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
    tour = (DOCS / "tour.md").read_text(encoding="utf-8")
    for command in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", tour):
        subprocess.run(["sh", "-c", command], cwd=folder, env=variables, check=True)


def open_browser() -> webdriver.Chrome:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:  # or Selenium would download them
        raise SystemExit("Chromium is missing: run scripts/setup.sh test")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for switch in [
        "--headless",
        "--no-sandbox",  # which root cannot use; the pages are the product's own
        "--disable-lcd-text",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1040,1400",
    ]:
        options.add_argument(switch)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def main() -> None:
    draw_examples(REPOSITORY / "examples/python", DOCS / "pictures")
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        run_the_tour(Path(folder))
        for name, (page, cards) in PICTURES.items():
            browser.get(Path(folder, page).as_uri())
            browser.execute_script(KEEP_CARDS, cards)
            picture = browser.find_element("tag name", "body").screenshot_as_png
            (DOCS / "pictures" / f"{name}.png").write_bytes(picture)


if __name__ == "__main__":
    main()
