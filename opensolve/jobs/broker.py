"""The Celery app. Its messages carry only jobs' ids, so losing one loses nothing."""

import ssl
from typing import Any

from celery import Celery
from django.conf import settings
from kombu.transport import memory


class MemoryTransport(memory.Transport):
    """Kombu's own polls for messages. This one is woken by them."""

    class Channel(memory.Channel):
        def _get(self, queue: str, timeout: float | None = None) -> Any:
            return self._queue_for(queue).get(timeout=1)


app = Celery("opensolve", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost/",
    task_default_queue="opensolve",
    task_ignore_result=True,
    task_publish_retry=False,  # the sweep sends again
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
)
if settings.EMBEDDED:
    app.conf.update(
        broker_transport=f"{__name__}:MemoryTransport",
        broker_transport_options={"polling_interval": 0.01},  # its rest after a second without news
        worker_prefetch_multiplier=0,  # it would stall for two seconds whenever a limit was met
    )
else:
    app.conf.update(broker_transport_options={"socket_connect_timeout": 3, "max_retries": 0})
if settings.REDIS_URL.startswith("rediss://"):
    # Celery would otherwise accept any certificate. Options in the URL, such as ssl_ca_certs, take the place of these.
    app.conf.update(broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True})
