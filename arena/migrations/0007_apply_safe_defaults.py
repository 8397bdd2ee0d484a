from typing import Any

from django.db import migrations
from django.db.models import F

from opensolve.text.screening.together import SharedMask
from opensolve.text.search_terms import index_terms


def keep_arenas_to_their_lists(apps: Any, schema_editor: Any) -> None:
    Arena = apps.get_model("arena", "Arena")
    Arena.objects.filter(agents__isnull=False).update(only_chosen_agents=True)
    Arena.objects.filter(judges__isnull=False).update(only_chosen_judges=True)


def mark_answers_to_owners(apps: Any, schema_editor: Any) -> None:
    """The boards are fitted again if that takes any answer off them."""
    answers = apps.get_model("arena", "Answer").objects.exclude(version__agent__kind="operator")
    if answers.filter(round__practice=None, round__budget__user=F("version__agent__owner")).update(asked_by_owner=True):
        apps.get_model("jobs", "Job").objects.create(task="arena.refit", target=0, lane="refit", lane_slots=1)


def take_masked_values_out_of_search(apps: Any, schema_editor: Any) -> None:
    """More is masked than when these questions were indexed, and a search could confirm such a value."""
    Question, Term = apps.get_model("arena", "Question"), apps.get_model("arena", "Term")
    for pk in list(Question.objects.values_list("pk", flat=True)):
        thread = [Question.objects.get(pk=pk)]
        while thread[0].parent_id:
            thread.insert(0, thread[0].parent)
        mask = SharedMask([question.text for question in thread])
        if mask.finds_anything:
            masked = mask(thread[-1].text)
            Term.objects.filter(question=pk).exclude(text__in=index_terms(masked)).delete()
            if masked[:240] != thread[-1].text[:240]:
                Question.objects.filter(pk=pk).update(masked_opening=masked[:240])


class Migration(migrations.Migration):
    dependencies = [("arena", "0006_safe_defaults"), ("jobs", "0001_initial")]

    operations = [
        migrations.RunPython(keep_arenas_to_their_lists, migrations.RunPython.noop),
        migrations.RunPython(mark_answers_to_owners, migrations.RunPython.noop),
        migrations.RunPython(take_masked_values_out_of_search, migrations.RunPython.noop),
    ]
