"""What every forked command starts with. Nothing here may read the settings or the environment as it is imported."""

import gc
import importlib
import pkgutil

LIBRARIES = """
    celery.app.base celery.apps.worker cryptography.fernet django.contrib.postgres.fields django.core.handlers.asgi
    django.core.management.commands.migrate django.db.backends.sqlite3.base django.forms django.template.defaulttags
    django.test django.views.generic django_stubs_ext filelock genai_prices.data httpcore httpx jwt prometheus_client
    psycopg psycopg_pool pyarrow.parquet pytest redis requests rich.console rich.progress rich.table scipy.special
    ssrfguard tests.support.forking uvicorn uvicorn.protocols.http.h11_impl websockets.server yaml
"""
PACKAGES = "opensolve.bundles opensolve.providers opensolve.ranking opensolve.text"  # ours, that need no Django

gc.disable()
for name in LIBRARIES.split():
    importlib.import_module(name)
for name in PACKAGES.split():
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)
gc.freeze()  # or each fork's first collection would copy all of this memory
gc.set_threshold(50_000)
gc.enable()
