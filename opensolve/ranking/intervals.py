"""95% intervals for a leaderboard, from how much its questions disagree (a cluster-robust sandwich).

SciPy is imported where it is used, because it takes longer to import than a million votes take to fit.
"""

import numpy as np

from opensolve.ranking.design import Design
from opensolve.ranking.logistic import Floats, Ints

BATCH_VOTES = 100_000


def inflation(share: Floats) -> Floats:
    """The leverage correction: the fit shrinks the residual of a question that holds much of a model's evidence."""
    return np.asarray(1 / np.sqrt(1 - np.minimum(share, 0.9)))


def scatter_by_question(
    design: Design, question: Ints, residual: Floats, curvature: Floats, information: Floats
) -> tuple[Floats, Ints]:
    """The sum of g @ g.T over each question's gradient g, and the number of questions that each model is in."""
    # Questions add up independently, and taking them in batches bounds the memory.
    batches = 1 + len(question) // BATCH_VOTES
    scatter, questions = np.zeros((design.size, design.size)), np.zeros(design.models, dtype=np.intp)
    batch_of = question % batches
    for batch in np.flatnonzero(np.bincount(batch_of)):
        rows = np.flatnonzero(batch_of == batch)
        part = Design(design.models, design.first[rows], design.second[rows], design.controls[:, rows])
        sums, counts = scatter_of_batch(part, question[rows] // batches, residual[rows], curvature[rows], information)
        scatter += sums
        questions += counts
    return scatter, questions


def scatter_of_batch(
    design: Design, question: Ints, residual: Floats, curvature: Floats, information: Floats
) -> tuple[Floats, Ints]:
    from scipy.sparse import csr_array

    models, votes = design.models, len(question)
    # A seat is one model in one question.
    seats, seat = np.unique(
        np.concatenate([question * models + design.first, question * models + design.second]), return_inverse=True
    )
    seat_a, seat_b = seat[:votes], seat[votes:]
    seat_question, seat_model = np.divmod(seats, models)

    seat_curvature = np.bincount(seat_a, curvature, len(seats)) + np.bincount(seat_b, curvature, len(seats))
    seat_inflation = inflation(seat_curvature / information[seat_model])
    residual = residual * np.maximum(seat_inflation[seat_a], seat_inflation[seat_b])
    seat_gradient = np.bincount(seat_a, residual, len(seats)) - np.bincount(seat_b, residual, len(seats))

    strengths = csr_array(
        (seat_gradient, seat_model, np.append(0, np.bincount(seat_question).cumsum())), (question.max() + 1, models)
    )
    scatter = np.empty((design.size, design.size))
    scatter[:models, :models] = (strengths.T @ strengths).toarray()
    if len(design.controls):
        controls = np.array([np.bincount(question, residual * control) for control in design.controls])
        scatter[:, models:] = np.vstack([strengths.T @ controls.T, controls @ controls.T])
        scatter[models:] = scatter[:, models:].T
    return scatter, np.bincount(seat_model, minlength=models)


def margins(scatter: Floats, hessian: Floats, penalty: Floats, centring: Floats, questions: Ints) -> Floats:
    """Half the width of each parameter's interval. `questions` has the number of questions for each parameter."""
    from scipy.special import stdtrit

    # A few questions can agree exactly (three wins, or all ties), which would give zero variance. So each parameter
    # gets one extra question with the variance that the model expects, plus the prior's own uncertainty.
    expected = (hessian - penalty) / np.sqrt(np.outer(questions, questions))
    influence = np.linalg.solve(hessian, centring).T  # both are symmetric
    variance = ((influence @ (scatter + expected + penalty)) * influence).sum(axis=1)
    counts, position = np.unique(questions, return_inverse=True)
    return np.asarray(stdtrit(counts.astype(float), 0.975)[position] * np.sqrt(np.maximum(variance, 0)))
