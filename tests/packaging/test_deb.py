"""The Debian package, unpacked into a folder and never installed."""

import gzip
import json
import re
import stat

import pytest

from support import BUILD, REPOSITORY

pytestmark = pytest.mark.release_only


@pytest.fixture(scope="module")
def root(shell, tmp_path_factory):
    """The package's files, with its control files in DEBIAN/."""
    folder = tmp_path_factory.mktemp("deb")
    shell('umask 077; cpack --config "$BUILD/CPackConfig.cmake"', folder, BUILD=BUILD)
    shell("umask 0; dpkg-deb -x bregman_*.deb root; dpkg-deb -e bregman_*.deb root/DEBIAN", folder)
    return folder / "root"


def test_the_packaged_command_combines_the_example(shell, root):
    example = REPOSITORY / "examples/seattle-temperature.csv"
    summary = json.loads(shell('usr/bin/bregman combine --json "$FILE"', root, FILE=example))
    assert summary["rounds"] == 1431
    assert round(summary["baselines"]["mean"], 2) == 8.81
    assert round(summary["baselines"]["best_expert"], 2) == 8.35


def test_it_depends_on_the_libraries_that_the_command_loads(root):
    (depends,) = re.findall(r"(?m)^Depends: (.*)", (root / "DEBIAN/control").read_text())
    names = {entry.split()[0] for entry in depends.split(",")}
    assert names >= {"libc6", "libjansson4", "libstdc++6", "libutf8proc2", "libzstd1", "zlib1g"}
    assert "libsqlite3-0" in names and any(name.startswith("libmicrohttpd") for name in names)
    assert not any(name.endswith("-dev") for name in names)


def test_it_suggests_the_converters(root):
    assert "\nSuggests: duckdb, xlsx2csv (>= 1:0.8)\n" in (root / "DEBIAN/control").read_text()


def test_it_triggers_ldconfig(root):
    assert (root / "DEBIAN/triggers").read_text() == "activate-noawait ldconfig\n"


def test_it_holds_the_whole_installation_with_the_page_compressed(root, prefix):
    def files(folder):
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}

    page = "share/man/man1/bregman.1"
    added = {f"{page}.gz", "share/doc/bregman/NEWS.gz", "share/doc/bregman/changelog.gz"}
    assert files(root / "usr") == files(prefix) - {page} | added
    assert gzip.decompress((root / f"usr/{page}.gz").read_bytes()) == (prefix / page).read_bytes()
    licence = (root / "usr/share/doc/bregman/copyright").read_text()
    assert licence == (REPOSITORY / "LICENSE").read_text()


def test_it_has_a_changelog_that_dpkg_reads_and_the_news(shell, root):
    doc, control = root / "usr/share/doc/bregman", (root / "DEBIAN/control").read_text()
    entry = shell("zcat changelog.gz | dpkg-parsechangelog -l-", doc)
    for field in r"Version: [\d.]+", r"Maintainer: .+ <.+@.+>":
        assert re.search(field, entry)[0] in control.splitlines()
    assert shell("zcat NEWS.gz", doc) == (REPOSITORY / "CHANGELOG.md").read_text()


def test_everyone_can_read_it_whatever_the_umask_of_its_builder(root):
    paths = [root / "usr", *(root / "usr").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o644, 0o755}
