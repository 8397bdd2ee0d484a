"""Whether the site can run a round."""

import redis
from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from psycopg_pool import PoolTimeout

from agents.seats import available_agents, competing
from opensolve.db import schema
from opensolve.errors import Refusal
from opensolve.jobs.models import worker_is_alive
from opensolve.web.problems import problem

NO_DATABASE = "The database cannot be reached."
NO_REDIS = "Redis cannot be reached. Start it, or correct REDIS_URL."
NO_WORKER = "No worker is running. Start `opensolve worker`."
NO_AGENT = "No agent can answer. Load a roster with `opensolve roster FILE`."
FAULTS = {"redis": NO_REDIS, "worker": NO_WORKER, "agent": NO_AGENT}


def redis_answers() -> bool:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def checks() -> dict[str, bool]:
    """Raises DatabaseError if that cannot be reached."""
    if not settings.EMBEDDED:
        _probe_postgres()
    return {
        "redis": settings.EMBEDDED or redis_answers(),
        "worker": worker_is_alive(),
        "agent": bool(available_agents()) or competing().exists(),
    }


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        faults = [FAULTS[name] for name, passed in checks().items() if not passed]
    except DatabaseError:
        return problem(503, NO_DATABASE)
    return problem(503, " ".join(faults)) if faults else JsonResponse({"status": "ok"})


def _probe_postgres() -> None:
    """A query would wait half a minute for the pool, which is longer than a monitor waits."""
    try:
        with connection.pool.connection(timeout=1):  # type: ignore[attr-defined]
            pass
    except PoolTimeout:
        try:
            schema.check_connection()  # the pool may only be busy
        except Refusal as refusal:
            raise DatabaseError from refusal
