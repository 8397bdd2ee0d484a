from typing import Any

from django.db import migrations


def update_jobs(apps: Any, schema_editor: Any) -> None:
    """Each call now has a clock of its own, so rounds have no deadline to enforce."""
    jobs = apps.get_model("jobs", "Job").objects
    jobs.filter(task="arena.deadline").delete()
    batch_work = ["arena.meta_review", "judging.exam", "datasets.check", "datasets.check_privacy"]
    jobs.filter(task__in=batch_work).update(background=True)


class Migration(migrations.Migration):
    dependencies = [("arena", "0008_round_properties"), ("jobs", "0002_priorities_and_uptime")]

    operations = [
        migrations.RemoveField("round", "due"),
        migrations.RunPython(update_jobs, migrations.RunPython.noop),
    ]
