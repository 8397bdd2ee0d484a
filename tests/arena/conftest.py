import json

import pytest
from click.testing import CliRunner

from arena.importing.command import command


@pytest.fixture
def import_rounds(transactional_db, tmp_path):
    """Run `opensolve import` on a list of questions and the lines of a vote file."""

    def run(questions, verdicts, *options, header="question_id,judge,model_a,model_b,winner"):
        (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, questions)))
        (tmp_path / "v.csv").write_text("\n".join([header, *verdicts]))
        arguments = [str(tmp_path / "q.jsonl"), str(tmp_path / "v.csv"), *options]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output

    return run
