from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_calls_with_text"),
        ("arena", "0005_rounds_in_arena"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="asked_by_owner",
            field=models.BooleanField(
                default=False, help_text="Its agent's developer asked the question, so it counts on no leaderboard."
            ),
        ),
        migrations.AddField(
            model_name="arena",
            name="only_chosen_agents",
            field=models.BooleanField(
                default=False, help_text="Choosing an agent turns this on. For every agent, clear it and the list."
            ),
        ),
        migrations.AddField(
            model_name="arena",
            name="only_chosen_judges",
            field=models.BooleanField(
                default=False, help_text="Choosing a judge turns this on. For every judge, clear it and the list."
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="masked_opening",
            field=models.TextField(
                blank=True,
                editable=False,
                help_text="Its start as others read it, if anything in that is masked.",
            ),
        ),
        migrations.AlterField(
            model_name="arena",
            name="agents",
            field=models.ManyToManyField(blank=True, related_name="+", to="agents.agent"),
        ),
        migrations.AlterField(
            model_name="arena",
            name="judges",
            field=models.ManyToManyField(blank=True, related_name="+", to="agents.model"),
        ),
        migrations.AlterField(
            model_name="concern",
            name="kind",
            field=models.CharField(
                choices=[
                    ("screened", "Held by screening"),
                    ("unchecked", "Could not be checked"),
                    ("reported", "Reported"),
                    ("voter", "Unusual voter"),
                    ("banned", "Hidden with a ban"),
                ],
                max_length=10,
            ),
        ),
    ]
