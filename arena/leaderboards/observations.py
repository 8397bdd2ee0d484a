"""Hand the judges' ballots to `judging` to be measured, with the experts' decisions beside them."""

import numpy as np
from numpy.typing import NDArray

from arena.leaderboards.evidence import Evidence
from arena.models import Match
from judging.models import Case
from judging.scorecards.figures import Observed
from judging.verdicts import Choice


def observe(evidence: Evidence) -> Observed:
    ballots, answers = evidence.ballots, evidence.answers
    first, second = ballots["first"], ballots["second"]
    truth, audited = _expert_labels(evidence)

    def has_more(column: str) -> NDArray[np.int8]:
        return np.asarray(np.sign(answers[column][first] - answers[column][second]), dtype=np.int8)

    return Observed(
        judge=ballots["judge"],
        round=evidence.ballot_round,
        first=first,
        second=second,
        score=ballots["score"],
        aimed=ballots["aimed"],
        truth=truth,
        audited=audited,
        first_length=answers["characters"][first],
        second_length=answers["characters"][second],
        lists=has_more("list_items"),
        code=has_more("code_blocks"),
        judge_lab=evidence.judge_lab,
        first_lab=evidence.author_lab[first],
        second_lab=evidence.author_lab[second],
        cost=ballots["price"],
        seconds=np.where(np.isnan(ballots["score"]), np.nan, ballots["seconds"]),
    )


def _expert_labels(evidence: Evidence) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """For each ballot, the share that experts gave its first answer, and whether its pair was drawn for the audit."""
    decided = Match.objects.filter(case__state=Case.State.DECIDED).values_list("a", "b", "case__choice", "case__kind")
    labels = {}
    for a, b, choice, kind in decided:
        share = Choice(choice).score
        labels[a, b], labels[b, a] = (share, kind == Case.Kind.AUDIT), (1 - share, kind == Case.Kind.AUDIT)
    truth, audited = np.full(len(evidence.ballots), np.nan, np.float32), np.zeros(len(evidence.ballots), bool)
    ids, ballots = evidence.answers["id"], evidence.ballots
    touched = np.isin(ids, [a for a, _ in labels])
    for row in np.flatnonzero(touched[ballots["first"]] & touched[ballots["second"]]):
        truth[row], audited[row] = labels.get(
            (ids[ballots["first"][row]], ids[ballots["second"][row]]), (np.nan, False)
        )
    return truth, audited
