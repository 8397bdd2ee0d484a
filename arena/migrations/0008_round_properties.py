from typing import Any

from django.db import migrations, models


def fill_properties(apps: Any, schema_editor: Any) -> None:
    """Until now, these all followed from whether a round was a practice round, a replay or an import."""
    rounds = apps.get_model("arena", "Round").objects
    rounds.filter(practice__isnull=False).update(on_leaderboards=False, notifies_asker=False)
    rounds.filter(source__isnull=False).update(background=True)
    rounds.exclude(imported_as="").update(recorded_elsewhere=True, background=True, notifies_asker=False)


class Migration(migrations.Migration):
    dependencies = [("arena", "0007_apply_safe_defaults")]

    operations = [
        # Only names and help texts change here. The columns stay as they are.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("round", "replays", "source"),
                migrations.AlterField(
                    "round",
                    "source",
                    models.ForeignKey(
                        "arena.round",
                        models.PROTECT,
                        null=True,
                        db_column="replays_id",
                        related_name="derived_rounds",
                        help_text="The earlier round whose question it answers, if it has no question of its own.",
                    ),
                ),
                migrations.AlterField(
                    "round",
                    "practice",
                    models.ForeignKey(
                        "agents.agentversion",
                        models.PROTECT,
                        null=True,
                        related_name="+",
                        help_text="The version that a developer tried in it.",
                    ),
                ),
            ]
        ),
        migrations.AddField(
            "round",
            "on_leaderboards",
            models.BooleanField(default=True, help_text="It counts on leaderboards and may be in datasets."),
        ),
        migrations.AddField(
            "round",
            "background",
            models.BooleanField(default=False, help_text="It is batch work, which goes behind people who wait."),
        ),
        migrations.AddField(
            "round", "notifies_asker", models.BooleanField(default=True, help_text="Its asker is told when it ends.")
        ),
        migrations.AddField(
            "round",
            "recorded_elsewhere",
            models.BooleanField(default=False, help_text="This site made none of its calls."),
        ),
        migrations.RunPython(fill_properties, migrations.RunPython.noop),
    ]
