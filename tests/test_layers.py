"""Includes run one way, and the front ends see the library's public headers alone."""

import re

import pytest

from support import REPOSITORY

pytestmark = pytest.mark.release_only

LEARNERS = [f"learners/{kind}" for kind in ["online", "experts", "linear", "bandit"]]
LAYERS = ["base", "core", "offline", "stats", *LEARNERS, "table", "models"]


def includes(folder: str) -> set[tuple[str, str]]:
    """Each file below the folder, with each header that it includes in quotes."""
    return {
        (path.relative_to(REPOSITORY).as_posix(), header)
        for path in (REPOSITORY / folder).rglob("*")
        if path.suffix in {".c", ".h", ".cpp"}
        for header in re.findall(r'(?m)^#\s*include "(.+)"', path.read_text(encoding="utf-8"))
    }


def is_within(path: str, layers: list[str]) -> bool:
    return path.startswith(tuple(f"{layer}/" for layer in layers))


def test_every_file_of_the_library_is_in_a_layer():
    source = REPOSITORY / "src"
    paths = [path.relative_to(source).as_posix() for path in source.rglob("*.[ch]")]
    assert paths and [path for path in paths if not is_within(path, LAYERS)] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_none_above_it(layer):
    allowed, found = LAYERS[: LAYERS.index(layer) + 1], includes(f"src/{layer}")
    assert found
    assert [pair for pair in found if not is_within(pair[1], allowed)] == []


@pytest.mark.parametrize("folder", ["include", "cli", "bench", "python"])
def test_nothing_else_reaches_into_the_library(folder):
    private = {"src", *(layer.split("/")[0] for layer in LAYERS)}
    assert [pair for pair in includes(folder) if private & set(pair[1].split("/"))] == []


MATHEMATICS = ["core", "offline", *LEARNERS]
BOOKKEEPING = {"base/options.h", "base/names.h", "base/dictionary.h", "base/summary.h"}
BY_HASHED_KEY = {("src/learners/bandit/scales.h", "base/dictionary.h")}  # it holds no names


def test_the_mathematics_includes_no_options_or_names():
    found = set().union(*(includes(f"src/{layer}") for layer in MATHEMATICS))
    assert {pair for pair in found if pair[1] in BOOKKEEPING} <= BY_HASHED_KEY


@pytest.mark.parametrize("layer", MATHEMATICS)
def test_the_mathematics_knows_no_tables_or_times(layer):
    words = re.compile(r"\b(bregman_table|bregman_column|time_t|struct tm)\b|<time\.h>")
    paths = sorted((REPOSITORY / "src" / layer).rglob("*.[ch]"))
    assert paths and [path.name for path in paths if words.search(path.read_text("utf-8"))] == []
