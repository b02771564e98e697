"""scripts/setup.sh, on a mock machine whose PATH reaches no real package manager."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import REPOSITORY

pytestmark = pytest.mark.release_only

BUILD_PACKAGES = [
    "gcc",
    "g++",
    "cmake",
    "pkg-config",
    "zlib1g-dev",
    "libzstd-dev",
    "libutf8proc-dev",
    "libjansson-dev",
    "libmicrohttpd-dev",
    "libsqlite3-dev",
    "libjs-dygraphs",
]

# The machine is a folder: bin/ is its PATH, and packages/NAME/ holds what installing NAME adds.
# A library is a file there too, named as pkg-config knows it.
PACKAGES = {
    "gcc": {"cc": ""},
    "g++": {"c++": ""},
    "cmake": {"cmake": ""},
    "pkg-config": {"pkg-config": 'test -e "bin/$2"'},
    "zlib1g-dev": {"zlib": ""},
    "libzstd-dev": {"libzstd": ""},
    "libutf8proc-dev": {"libutf8proc": ""},
    "libjansson-dev": {"jansson": ""},
    "libmicrohttpd-dev": {"libmicrohttpd": ""},
    "libsqlite3-dev": {"sqlite3": ""},
    "libjs-dygraphs": {"dygraph.min.js": ""},
    "shellcheck": {"shellcheck": ""},
    "clang-format-14": {"clang-format-14": ""},
    "clang-tidy-14": {"clang-tidy-14": ""},
}
APT_GET = """
echo "${THROUGH_SUDO:+sudo }$DEBIAN_FRONTEND $*" >>calls
case $* in *update) : >updated; exec test ! -e broken-source ;; esac
for word; do
    case $word in -* | *=* | install) continue ;; esac
    cp "packages/$word"/* bin || { echo "E: Unable to locate package $word"; exit 100; }
done
echo "Setting up ..."
"""
APT_CACHE = 'test -e updated && test -d "packages/$2" && echo "Package: $2"'


class Machine:
    """Starts as Debian with nothing installed, and the user root."""

    def __init__(self, folder: Path):
        self.folder = folder
        for package, programs in PACKAGES.items():
            for name, script in programs.items():
                self.add(name, script, f"packages/{package}")
        self.add("apt-get", APT_GET)
        self.add("apt-cache", APT_CACHE)
        self.add("id", "echo 0")
        for name in ["cp", "env", "true"]:
            (folder / "bin" / name).symlink_to(shutil.which(name))
        (folder / "calls").touch()

    def add(self, name: str, script: str, place: str = "bin") -> None:
        program = self.folder / place / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def install(self, packages: list[str]) -> None:
        for name in packages:
            shutil.copytree(
                self.folder / "packages" / name, self.folder / "bin", dirs_exist_ok=True
            )

    def set_up(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [REPOSITORY / "scripts/setup.sh", *arguments],
            cwd=self.folder,
            env={"PATH": str(self.folder / "bin"), "DYGRAPHS": "bin"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    def apt_calls(self) -> list[str]:
        """Each call of apt-get, without its options."""
        return re.sub(r" (-o \S+|--\S+)", "", (self.folder / "calls").read_text()).splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def lacking_zstd(machine):
    machine.install([name for name in BUILD_PACKAGES if name != "libzstd-dev"])
    return machine


def test_a_fresh_machine_gets_everything_quietly_and_once(machine):
    names = " ".join(BUILD_PACKAGES)
    assert machine.set_up("build").stdout == f"Installing {names}\n"
    assert machine.set_up("build").stdout == ""
    assert machine.apt_calls() == ["noninteractive update", f"noninteractive install {names}"]


def test_a_user_installs_only_what_is_missing_through_sudo(lacking_zstd):
    lacking_zstd.add("id", "echo 1000")
    lacking_zstd.add("sudo", 'THROUGH_SUDO=1 exec "$@"')
    lacking_zstd.set_up("build")
    assert lacking_zstd.apt_calls() == [
        "sudo noninteractive update",
        "sudo noninteractive install libzstd-dev",
    ]


@pytest.mark.parametrize("sudo", ["absent", "refusing"])
def test_without_root_the_packages_are_named(lacking_zstd, sudo):
    lacking_zstd.add("id", "echo 1000")
    if sudo == "refusing":
        lacking_zstd.add("sudo", "exit 1")
    assert "apt-get install libzstd-dev\n" in lacking_zstd.set_up("build", status=1).stderr
    assert lacking_zstd.apt_calls() == []


def test_without_apt_it_stops_only_if_something_is_missing(lacking_zstd):
    (lacking_zstd.folder / "bin/apt-get").unlink()
    assert "names: libzstd-dev\n" in lacking_zstd.set_up("build", status=1).stderr
    lacking_zstd.install(["libzstd-dev"])
    assert lacking_zstd.set_up("build").stderr == ""


def test_no_install_only_names_the_packages(lacking_zstd):
    assert "names: libzstd-dev\n" in lacking_zstd.set_up("--no-install", "build", status=1).stderr
    assert lacking_zstd.apt_calls() == []


def test_one_broken_source_does_not_stop_it(lacking_zstd):
    (lacking_zstd.folder / "broken-source").touch()
    lacking_zstd.set_up("build")
    assert (lacking_zstd.folder / "bin/libzstd").exists()


def test_a_failure_of_apt_is_shown(lacking_zstd):
    shutil.rmtree(lacking_zstd.folder / "packages/libzstd-dev")
    assert "E: Unable to locate package" in lacking_zstd.set_up("build", status=1).stderr


def test_a_package_that_does_not_help_is_an_error(lacking_zstd):
    lacking_zstd.add("apt-get", "exit 0")
    assert "installed but not found" in lacking_zstd.set_up("build", status=1).stderr


def test_llvm_14_is_installed_where_apt_offers_it(machine):
    machine.set_up("lint")
    assert machine.apt_calls()[-1].endswith("install clang-format-14 clang-tidy-14 shellcheck")


def test_llvm_14_is_not_missed_where_apt_does_not_offer_it(machine):
    for name in ["clang-format-14", "clang-tidy-14"]:
        shutil.rmtree(machine.folder / "packages" / name)
    machine.set_up("lint")
    machine.set_up("lint")
    assert machine.apt_calls() == ["noninteractive update", "noninteractive install shellcheck"]


def test_an_unknown_group_is_an_error(machine):
    assert "'biuld'" in machine.set_up("biuld", status=2).stderr


def test_the_manual_lists_the_packages_of_the_script():
    script = (REPOSITORY / "scripts/setup.sh").read_text(encoding="utf-8")
    wanted = re.findall(r"(?m)^ {8}(?:program|library|readable|python3|test).* (\S+)$", script)
    manual = (REPOSITORY / "docs/install.md").read_text(encoding="utf-8")
    table = re.search(r"## What is needed\n\n(.*?)\n\n", manual, re.DOTALL)[1]
    listed = " ".join(re.findall(r"`([^`]+)` \|$", table, re.MULTILINE)).split()
    assert sorted(listed) == sorted(wanted)
