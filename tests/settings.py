"""The product's settings, in a scratch folder and cut off from the developer's keys, Ollama and database.

With TEST_ON_POSTGRES set, the tests run on the server at TEST_POSTGRES_URL, and each process on a Redis of its own.
"""

import atexit
import gc
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack

from tests.support.services import Redis

# For speed, here and in the commands that tests start: keep bytecode, give NumPy one thread, and collect less often.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)

_until_exit = ExitStack()
atexit.register(_until_exit.close)
for _name in list(os.environ):
    if _name.startswith("OPENSOLVE_") or _name.endswith(("_API_KEY", "_BASE_URL")):
        del os.environ[_name]
os.environ["OPENSOLVE_HOME"] = _home = tempfile.mkdtemp(prefix="opensolve-tests-")
os.environ["OPENSOLVE_MODELS"] = f"{_home}/models"
_on_postgres = os.environ.get("TEST_ON_POSTGRES")
os.environ["DATABASE_URL"] = os.environ["TEST_POSTGRES_URL"] if _on_postgres else ""
os.environ["REDIS_URL"] = _until_exit.enter_context(Redis()).url if _on_postgres else ""
_until_exit.callback(shutil.rmtree, _home, ignore_errors=True)

from opensolve.settings import *  # noqa: E402, F403
from opensolve.settings import DATABASES, EMBEDDED, MIDDLEWARE  # noqa: E402

if EMBEDDED:
    # A file, as in the product: a database in memory does not lock in the same way between threads.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}

META_REVIEWS = AUDIT_PERCENT = 0  # these are random, so the tests that want them turn them on
REFIT_SECONDS = 3600  # tests refit when they choose to
LEASE_SECONDS = 600  # tests let a lease lapse when they choose to
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE.remove("servestatic.middleware.ServeStaticMiddleware")  # it scans every file for each new test client
