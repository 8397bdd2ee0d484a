"""The Celery app. Its messages carry only a job's id, so losing one loses nothing."""

from celery import Celery
from django.conf import settings

RUN_JOB = "opensolve.run_job"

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
    # The memory transport polls once a second by default, and stalls for two whenever its prefetch limit is met.
    app.conf.update(broker_transport_options={"polling_interval": 0.01}, worker_prefetch_multiplier=0)
else:
    app.conf.update(broker_transport_options={"socket_connect_timeout": 3, "max_retries": 0})
