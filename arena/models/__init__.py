from arena.models.answer import Answer
from arena.models.ballot import Ballot, Match
from arena.models.leaderboard import Board, Snapshot, Standing
from arena.models.oversight import MetaReview, Report
from arena.models.question import Question, Reveal
from arena.models.ranking import Outcome, Place, Ranking
from arena.models.round import Round

__all__ = [
    "Answer",
    "Ballot",
    "Board",
    "Match",
    "MetaReview",
    "Outcome",
    "Place",
    "Question",
    "Ranking",
    "Report",
    "Reveal",
    "Round",
    "Snapshot",
    "Standing",
]
