from typing import Any

from django.urls import path

from arena import health
from arena.api import judges as judges_api
from arena.api import leaderboards as leaderboards_api
from arena.api import questions as api
from arena.pages import agent, home, judges, leaderboard, question
from arena.pages.socket import RoundSocket

urlpatterns = [
    path("", home.home, name="home"),
    path("q/<slug:slug>", question.question, name="question"),
    path("q/<slug:slug>/reveal", question.reveal, name="reveal"),
    path("q/<slug:slug>/cancel", question.cancel, name="cancel"),
    path("q/<slug:slug>/category", question.correct_category, name="correct_category"),
    path("q/<slug:slug>/report", question.report, name="report"),
    path("judges", judges.judges, name="judges"),
    path("judges/<int:id>", judges.judge, name="judge"),
    path("leaderboard", leaderboard.leaderboard, name="leaderboard"),
    path("agents/<int:id>", agent.agent, name="agent"),
    path("api/v1/judges", judges_api.judges),
    path("api/v1/leaderboard", leaderboards_api.leaderboard),
    path("api/v1/agents/<int:id>", leaderboards_api.agent),
    path("api/v1/questions", api.ask),
    path("api/v1/questions/<slug:id>", api.question),
    path("api/v1/questions/<slug:id>/reveal", api.reveal),
    path("api/v1/questions/<slug:id>/cancel", api.cancel),
    path("healthz", health.healthz),
]

_round_socket: Any = RoundSocket.as_asgi()
websockets = [path("q/<slug:slug>/live", _round_socket)]
