"""Whether the site can run a round."""

import redis
from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from agents.seats import available_agents, competing
from opensolve.jobs.models import worker_is_alive
from opensolve.web.problems import problem

NO_REDIS = "Redis cannot be reached. Start it, or correct REDIS_URL."
NO_WORKER = "No worker is running. Start `opensolve worker`."
NO_AGENT = "No agent can answer. Load a roster with `opensolve roster FILE`."


def redis_answers() -> bool:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        checks = {
            NO_REDIS: settings.EMBEDDED or redis_answers(),
            NO_WORKER: worker_is_alive(),
            NO_AGENT: bool(available_agents()) or competing().exists(),
        }
    except DatabaseError:
        return problem(503, "The database cannot be reached.")
    faults = [fault for fault, passed in checks.items() if not passed]
    return problem(503, " ".join(faults)) if faults else JsonResponse({"status": "ok"})
