"""Estimate the models' strengths and the controls' effects, in logits."""

from dataclasses import dataclass

import numpy as np

from opensolve.ranking.design import Design, control_terms
from opensolve.ranking.groups import find_groups, require_finite_scores
from opensolve.ranking.intervals import inflation, margins, scatter_by_question
from opensolve.ranking.logistic import Floats, Ints, log_loss, minimise, sigmoid
from opensolve.ranking.tally import Tally
from opensolve.ranking.votes import Votes

# Standard deviations in logits. Controls always have a prior, since one may be collinear with a strength.
STRENGTH_PRIOR = 2.0
CONTROL_PRIOR = 1.0


@dataclass(frozen=True)
class Estimate:
    """`value`, `margin` and `questions` have an entry for each model, then one for each of `controls`."""

    value: Floats
    margin: Floats
    questions: Ints
    controls: list[str]
    group: Ints


def estimate(votes: Votes, tally: Tally, *, prior: bool, controlled: bool) -> Estimate:
    models = len(votes.models)
    group = find_groups(tally.meetings > 0)
    if not prior:
        require_finite_scores(tally.wins, group, votes.models)
    # Votes fix only differences. Penalising each group's mean puts it at zero and changes nothing else.
    same_group = group[:, None] == group
    group_mean = same_group / same_group.sum(axis=1)
    penalty = group_mean + np.eye(models) * (prior / STRENGTH_PRIOR**2)

    first, second = np.nonzero(np.triu(tally.meetings))
    pairs = Design(models, first, second, np.empty((0, len(first))))
    won = tally.wins[first, second]
    played = won + tally.wins[second, first]
    start = np.log((tally.wins.sum(axis=1) + 1) / (tally.wins.sum(axis=0) + 1))
    value, hessian = minimise(pairs.objective(won, played, penalty), start - group_mean @ start, 1e-4)

    names: list[str] = []
    questions = tally.meetings.sum(axis=1)
    if controlled or votes.question is not None:
        names, controls = control_terms(votes) if controlled else ([], np.empty((0, len(votes.score))))
        rows = Design(models, np.asarray(votes.model_a, np.intp), np.asarray(votes.model_b, np.intp), controls)
        played = np.ones(len(votes.score)) if votes.weight is None else np.asarray(votes.weight, dtype=float)
        won = played * votes.score
        if controlled:
            penalty = np.pad(penalty, (0, len(names)))
            penalty[models:, models:] = np.eye(len(names)) / CONTROL_PRIOR**2
            value, hessian = minimise(rows.objective(won, played, penalty), np.pad(value, (0, len(names))), 1e-4)
        _, residual, curvature = log_loss(rows.logits(value), won, played)
        if votes.question is None:
            boost = inflation(1 / np.minimum(questions[rows.first], questions[rows.second]))
            scatter, total = rows.gram((residual * boost) ** 2), len(won)
        else:
            ids, question = np.unique(votes.question, return_inverse=True)
            scatter, questions = scatter_by_question(rows, question, residual, curvature, hessian.diagonal())
            total = len(ids)
        questions = np.append(questions, np.full(len(names), total))
    else:
        boost = inflation(1 / np.minimum(questions[first], questions[second]))
        scatter = pairs.gram(tally.squared_residuals(first, second, sigmoid(pairs.logits(value))) * boost**2)

    centring = np.eye(len(value)) - np.pad(group_mean, (0, len(names)))
    return Estimate(centring @ value, margins(scatter, hessian, penalty, centring, questions), questions, names, group)
