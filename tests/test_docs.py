"""The docs' examples run, and print what the docs say.

A page's blocks run in order, in one new folder that holds `examples` and has `bregman` on its path:

- `console`: a line that begins with "$ " is a command, and may go on after a backslash. The lines
  below it are its output, in which "..." stands for any lines and numbers may differ by rounding.
  The command may fail only if that output holds "bregman: ".
- `c`: a whole program. It is compiled and run, and must print the `text` block that follows it.
- `python`: a page's blocks share their names. Each must print the `text` block that follows it, or
  else nothing.
- `sh`: commands that are too slow or lasting to run here; RUN_ELSEWHERE says where they are run.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, REPOSITORY, run

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
RUN_ELSEWHERE = {
    "make demo": "the README, further down",
    "make check": "CI itself",
    "pip install .": "tests/python/test_install.py",
    'pip install ".[dask]"': "tests/python/test_install.py, without the extra",
    "make bench": "by hand, as it measures time",
}
PAGES_RUN_ELSEWHERE = {
    "install.md": "tests/packaging",
    "server.md": "tests/cli/server and tests/python/test_client.py, on a port of their own",
}
PAGES_RUN_HERE = [page for page in PAGES if page.name not in PAGES_RUN_ELSEWHERE]
NEED_A_SERVER = [
    "bandit serve",
    "bandit export",
    "bandit backup",
]  # see tests/cli/server/test_guide.py
NUMBER = r"(-?\d+\.?\d*(?:e[-+]?\d+)?)"


def blocks(page: Path) -> list[tuple[str, str]]:
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"))


def output_of(found: list[tuple[str, str]], index: int) -> list[str]:
    following = dict(found[index + 1 : index + 2])
    return following.get("text", "").splitlines()


def same_line(shown: str, printed: str) -> bool:
    """The kernels differ from one machine to the next, and with them the last digits."""
    a, b = (
        re.split(NUMBER, " ".join(re.sub("avx512|avx2|portable", "any", line).split()))
        for line in (shown, printed)
    )
    numbers = pytest.approx([float(x) for x in b[1::2]], rel=1e-5, abs=1e-9)
    return a[::2] == b[::2] and [float(x) for x in a[1::2]] == numbers


def matches(shown: list[str], printed: list[str]) -> bool:
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(matches(shown[1:], printed[skip:]) for skip in range(len(printed) + 1))
    return bool(printed) and same_line(shown[0], printed[0]) and matches(shown[1:], printed[1:])


def check(command: str, shown: str, folder: Path) -> None:
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    variables["PATH"] = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    if command.startswith("make "):
        command += f" -C {REPOSITORY} --no-print-directory BUILD={folder}/build"
    done = subprocess.run(
        ["sh", "-c", command],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    printed = done.stdout.replace(f"{folder}/", "")
    assert done.returncode == 0 or "bregman: " in shown, f"$ {command}\n{printed}"
    assert matches(shown.splitlines(), printed.splitlines()), f"$ {command}\n{printed}"


def check_program(code: str, shown: str, folder: Path) -> None:
    (folder / "example.c").write_text(code, encoding="utf-8")
    flags = f"-std=c11 -Wall -Wextra -Werror -I{REPOSITORY}/include"
    check(f"cc {flags} example.c {BUILD}/src/libbregman.a -lm", "", folder)
    check("./a.out", shown, folder)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.release_only
@pytest.mark.parametrize(
    "page", [p for p in PAGES_RUN_HERE if blocks(p)], ids=lambda page: page.name
)
def test_a_page_prints_what_it_shows(page, folder, monkeypatch, capsys):
    found, names = blocks(page), {}
    for index, (language, text) in enumerate(found):
        if language == "console":
            for command, shown in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text):
                check(command, shown, folder)
        elif language == "c":
            assert found[index + 1][0] == "text"
            check_program(text, found[index + 1][1], folder)
        elif language == "python":
            monkeypatch.chdir(folder)
            exec(compile(text, f"{page.name}, block {index + 1}", "exec"), names)
            printed = capsys.readouterr().out
            assert matches(output_of(found, index), printed.splitlines()), f"{text}\n{printed}"
        elif language == "sh":
            assert {line.split("#")[0].strip() for line in text.splitlines()} <= set(RUN_ELSEWHERE)


@pytest.mark.release_only
@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("examples/c/*.c")), ids=lambda p: p.name)
def test_a_c_example_prints_what_its_comment_says(path, folder):
    code = path.read_text(encoding="utf-8")
    if "visits.model" in code:
        check("head -n 16191 examples/doctor-visits.csv > past.csv", "", folder)
        learn = "bregman learn past.csv --target visits --loss poisson --save visits.model"
        check(learn, "...", folder)
    shown = re.findall(r"(?m)^ \*     (.*)", code.split("*/")[0])
    assert shown
    check_program(code, "\n".join(shown), folder)


def test_the_example_in_each_help_runs(folder):
    commands = re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?)  ", run("--help").stdout)
    assert "play" in commands
    for command in (name for name in commands if name not in NEED_A_SERVER):
        examples = run(*command.split(), "--help").stdout.split("\nExample:\n")[1]
        check(f"set -e\n{examples}", "...", folder)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.release_only
def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, REPOSITORY / "CONTRIBUTING.md", REPOSITORY / "examples/README.md"]:
        text = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_architecture_names_files_and_functions_that_exist():
    page = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")
    guide = (REPOSITORY / "CONTRIBUTING.md").read_text(encoding="utf-8")
    folders = [
        REPOSITORY / name for name in ("src", "cli", "include", "tests", "python", "scripts")
    ]
    paths = [path.as_posix() for folder in folders for path in folder.rglob("*")]
    named = set(re.findall(r"`([a-z_/]+\.(?:c|h|py|js|pxi))`", page + guide))
    assert [name for name in named if not any(p.endswith(f"/{name}") for p in paths)] == []
    table = page.split("## From the equations to the code")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)\| (`[^|]+) \| (`[^|]+) \|$", table)
    assert len(rows) > 30
    for functions, files in rows:
        sources = [REPOSITORY / "src" / name for name in re.findall(r"`(.+?)`", files)]
        code = "".join(source.read_text(encoding="utf-8") for source in sources)
        for name in re.findall(r"`(.+?)`", functions):
            assert re.search(rf"(?m)^\w[^\n(]*\b{name}\(", code), f"{name} is not in {files}"
