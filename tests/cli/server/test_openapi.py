"""The server against the description that it serves."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import REPOSITORY

pytestmark = pytest.mark.release_only

# A schema cannot say that arms differ in name, that a range rises, that the default and the cap
# fit it, which slots a decision has, or that bytes are a saved policy. Only these refusals of valid
# data are no fault. Nor does it describe the inside of a nested feature, as generating from a
# recursive schema takes minutes. A thousand arms or features are slow to generate too, and
# test_api.py tries those limits.
HOOKS = """
import schemathesis

BEYOND_SCHEMAS = ["offered twice", "below its high end", "must lie in the range", "no saved policy",
                  "above the range's low end", "this id's decision is"]

def is_nested(features):
    objects = features if isinstance(features, list) else [features or {}]
    return any(isinstance(v, (dict, list)) for each in objects for v in (each or {}).values())

def has_nested_features(body):
    arms = body.get("arms", []) if isinstance(body, dict) else []
    lists = [arm.get("features") for arm in arms if isinstance(arm, dict)]
    return bool(arms) and any(map(is_nested, [body.get("context"), *lists]))

@schemathesis.hook
def before_load_schema(context, raw):
    schemas = raw["components"]["schemas"]
    assert schemas["Offer"]["properties"]["arms"].pop("maxItems") == 1000
    assert schemas["Features"].pop("maxProperties") == 1000

@schemathesis.hook
def filter_failure(context, failure, case, response):
    return not (
        type(failure).__name__ == "RejectedPositiveData"
        and (any(cause in response.text for cause in BEYOND_SCHEMAS)
             or has_nested_features(case.body))
    )
"""


def test_the_file_is_served_as_it_is(server):
    server.connection.request("GET", "/openapi.json")
    served = server.connection.getresponse().read()
    assert served == (REPOSITORY / "cli/server/web/openapi.json").read_bytes()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="schemathesis needs Python 3.11")
def test_schemathesis_finds_no_fault(start, tmp_path):
    server = start(token="s3cret", BREGMAN_TOKEN="s3cret")
    server.ok("POST", "/v1/experiments/headline/decide", {"id": "visit-1", "arms": ["a"]})
    server.ok("PUT", "/v1/experiments/headline", {"window_seconds": 0.001})
    server.connection.close()  # or it might be closed for being idle
    (tmp_path / "hooks.py").write_text(HOOKS)
    options = "--checks all --max-examples 8 --seed 1 --no-color --generation-database none"
    done = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            *["run", f"{server.url}/openapi.json", "-H", "Authorization: Bearer s3cret"],
            *options.split(),
        ],
        cwd=tmp_path,
        env={"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": str(tmp_path), "NO_PROXY": "*"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert len(server.ok("GET", "/v1/experiments")["experiments"]) > 1
