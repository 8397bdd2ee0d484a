import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_calls_with_text"),
        ("arena", "0006_safe_defaults"),
        ("datasets", "0002_exports_and_releases"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="held_back",
            field=models.PositiveIntegerField(default=0, help_text="Rounds left out for their privacy check."),
        ),
        migrations.CreateModel(
            name="PrivacyCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting for the model"),
                            ("running", "Being read by the model"),
                            ("passed", "Checked by the model"),
                            ("held", "Waiting for a moderator"),
                            ("cleared", "Cleared by a moderator"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("personal", models.JSONField(default=list, help_text="The values to mask, as they are written.")),
                (
                    "passages_read",
                    models.JSONField(default=list, help_text="Their hashes, so that none is paid for twice."),
                ),
                ("cause", models.CharField(blank=True, help_text="Why it is held.", max_length=20)),
                ("detail", models.TextField(blank=True, help_text="The same, in words for a moderator.")),
                ("approved_at", models.DateTimeField(help_text="It covers what had been written by then.", null=True)),
                (
                    "cleared_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.model"
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="arena.round"
                    ),
                ),
            ],
        ),
    ]
