"""Turn the evidence into the ledger on which the boards are fitted, and which is published with them."""

import numpy as np
from numpy.lib.recfunctions import repack_fields

from agents.models import AgentVersion
from arena.leaderboards.evidence import Evidence
from judging.models import JudgeVersion, Weighting
from opensolve.ranking.ledger import Agent, Judge, Ledger, Table


def ledger_of(evidence: Evidence, votes: Table, weighting: Weighting) -> Ledger:
    """Rows are sorted by round and then by agent, since their stored order could disclose labels and voters."""
    order = np.lexsort((evidence.answers["version"], evidence.answers["round"]))
    position = np.argsort(order)

    def in_order(pairs: Table, last_key: str) -> Table:
        for side in ("first", "second"):
            pairs[side] = position[pairs[side]]
        return pairs[np.lexsort((pairs[last_key], pairs["second"], pairs["first"]))]

    columns = ["first", "second", "judge", "score", "weight", "planned", "voided"]
    ballots = np.concatenate([repack_fields(table[columns]) for table in (evidence.ballots, evidence.set_aside)])
    authors, jury = (set(np.unique(ids).tolist()) for ids in (evidence.answers["version"], ballots["judge"]))
    return Ledger(
        rounds=evidence.rounds,
        answers=evidence.answers[order],
        ballots=in_order(ballots, "judge"),
        votes=in_order(votes.copy(), "score"),
        agents=[
            Agent(version.pk, version.agent.name, version.number, version.lab, version.verified)
            for version in AgentVersion.objects.select_related("agent").order_by("pk")
            if version.pk in authors
        ],
        judges=[
            Judge(judge.pk, judge.model.name, judge.number, judge.lab, judge.prompt_version, weighting.of(judge.pk))
            for judge in JudgeVersion.objects.select_related("model").order_by("pk")
            if judge.pk in jury
        ],
    )
