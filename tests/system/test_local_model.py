import json
import os

import pytest

from tests.support.arena import agents_of
from tests.support.needs import need

pytestmark = pytest.mark.slow


def test_a_real_local_model_answers_and_judges(install, provider):
    folder = need(os.environ.get("TEST_MODELS"), "downloads 680 MiB: set TEST_MODELS to a folder for it")
    install.variables["OPENSOLVE_MODELS"] = folder
    granite = {"name": "granite", "runtime": "local", "model": "ibm-granite/granite-4.0-350m", "lab": "ibm"}
    install.load(
        granite | {"roles": ["answer", "judge"], "temperature": 0},
        provider.entry("mistaken", "The capital of France is Berlin.", ["answer"]),
    )
    result = json.loads(install.output("ask", "What is the capital of France?", "--json"))
    assert (agents_of(result), result["failures"], result["demonstration"]) == (["granite", "mistaken"], [], True)
    assert "Paris" in result["ranking"][0]["text"]
    assert result["ranking"][0]["score"] > result["ranking"][1]["score"]
    assert [ballot["reason"] for ballot in result["ballots"]] == ["", ""]
