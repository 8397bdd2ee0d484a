"""The targets that rest on public data, as tests. TEST_DATA names the folder that holds it."""

import os
from pathlib import Path

import numpy as np
import pytest

from benchmarks.jury import SETS, credit, load, weighted
from benchmarks.recorded import llmfao_difference
from benchmarks.screening import load_texts
from opensolve.text.screening.secrets import find_secret


@pytest.fixture
def data():
    return Path(os.environ.get("TEST_DATA") or pytest.fail("Set TEST_DATA to the folder of public data."))


def test_the_published_llmfao_scores_are_reproduced(data):
    assert llmfao_difference(data / "llmfao") < 0.5


@pytest.mark.parametrize("name", SETS)
def test_without_labels_recorded_juries_do_no_worse_than_their_majority(data, name):
    votes, gold = load(data, name)
    majority = np.nanmean(credit(votes, gold, dict.fromkeys(votes.judges, 1)))
    assert np.nanmean(weighted(votes, gold, [])) >= max(majority, 79.5 if name == "vicuna80" else 0)


@pytest.mark.parametrize("name", ["arena-hard", "vicuna80"])
def test_under_one_percent_of_real_answers_are_masked_for_a_secret(data, name):
    _, answers = load_texts(data, name)
    assert np.mean([find_secret(text) is not None for text in answers.values()]) < 0.01


def test_under_one_percent_of_real_questions_are_refused(data):
    questions, _ = load_texts(data, "arena-hard")
    assert len(questions) == 500
    assert np.mean([find_secret(text) is not None for text in questions.values()]) < 0.01
