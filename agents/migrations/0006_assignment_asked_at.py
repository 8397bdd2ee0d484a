import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_calls_with_text"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="asked_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When its agent was chosen, before any queue."
            ),
        ),
    ]
