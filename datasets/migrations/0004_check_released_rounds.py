from typing import Any

from django.db import migrations


def queue_the_check(apps: Any, schema_editor: Any) -> None:
    """A worker masks the rounds that releases already hold, and issues again those that change."""
    if apps.get_model("datasets", "Item").objects.filter(state="included").exists():
        apps.get_model("jobs", "Job").objects.create(
            task="datasets.check_released", target=0, lane="releases", lane_slots=1
        )


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_privacy_checks"), ("jobs", "0001_initial")]

    operations = [migrations.RunPython(queue_the_check, migrations.RunPython.noop)]
