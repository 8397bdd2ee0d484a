"""One round as its voters see it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from arena.models import Answer, Round, Vote
from judging.verdicts import Choice
from opensolve.ranking import Votes, fit_leaderboard
from opensolve.ranking.leaderboard import Standing


@dataclass(frozen=True)
class Line:
    answer: Answer
    standing: Standing
    tags: list[tuple[Vote.Tag, int]]  # given with the votes that it won, the commonest first


@dataclass(frozen=True)
class Community:
    votes: int
    voters: int
    ranking: list[Line]  # group by group, best first
    compared: int  # votes that preferred an answer, on a pair that the jury's scores put in order
    agreed: int

    @property
    def in_groups(self) -> bool:
        return len({line.standing.group for line in self.ranking}) > 1


def community_of(round: Round, answers: dict[int, Answer], jury_scores: dict[int, float]) -> Community:
    votes = list(round.votes.filter(excluded=""))
    if not votes:
        return Community(0, 0, [], 0, 0)
    position = {pk: index for index, pk in enumerate(answers)}
    fit = fit_leaderboard(
        Votes(
            models=[str(pk) for pk in answers],
            model_a=np.array([position[vote.first_id] for vote in votes]),
            model_b=np.array([position[vote.second_id] for vote in votes]),
            score=np.array([vote.score for vote in votes]),
        )
    )
    tags: dict[int, Counter[Vote.Tag]] = {pk: Counter() for pk in answers}
    agreed = []
    for vote in votes:
        if vote.choice in (Choice.A, Choice.B):
            won, lost = (vote.first_id, vote.second_id) if vote.choice == Choice.A else (vote.second_id, vote.first_id)
            tags[won].update(map(Vote.Tag, vote.tags))
            if {won, lost} <= jury_scores.keys() and jury_scores[won] != jury_scores[lost]:
                agreed.append(jury_scores[won] > jury_scores[lost])
    ranking = [Line(answers[int(line.model)], line, tags[int(line.model)].most_common()) for line in fit.standings]
    return Community(len(votes), len({vote.user_id for vote in votes}), ranking, len(agreed), sum(agreed))
