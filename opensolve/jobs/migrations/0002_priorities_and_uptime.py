import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Uptime",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="job",
            name="one_job_per_slot",
        ),
        migrations.RemoveIndex(
            model_name="job",
            name="job_next_in_lane",
        ),
        migrations.RemoveField(
            model_name="job",
            name="slot",
        ),
        migrations.AddField(
            model_name="job",
            name="background",
            field=models.BooleanField(default=False, help_text="It goes behind work that a person is waiting for."),
        ),
        migrations.AddField(
            model_name="job",
            name="since",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When its work was asked for. The oldest goes first."
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="together",
            field=models.BooleanField(default=False, help_text="One task may run it with others of its group."),
        ),
        migrations.AlterField(
            model_name="job",
            name="group",
            field=models.CharField(
                blank=True, db_index=True, help_text="Jobs that are cancelled together.", max_length=50
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="lane_slots",
            field=models.PositiveIntegerField(help_text="How many of the lane's jobs may run at once."),
        ),
        migrations.AlterField(
            model_name="job",
            name="lease",
            field=models.UUIDField(db_index=True, null=True),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["lane", "state", "background", "since", "id"], name="job_next_in_lane"),
        ),
    ]
