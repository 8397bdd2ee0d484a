from typing import Any

from django.db import migrations
from django.utils.translation import gettext_noop

from opensolve.text.screening.masking import mask
from opensolve.text.search_terms import index_terms

ARENAS = [
    (
        "programming",
        gettext_noop("Programming"),
        gettext_noop("Writing, fixing and explaining code."),
        "Code must run and be right, edge cases included. An invented function or option is a serious fault, and so is insecure code. Prefer the simpler of two working solutions.",
    ),
    (
        "academic-writing",
        gettext_noop("Academic writing"),
        gettext_noop("Papers, abstracts, reviews and their editing."),
        "Look for a clear argument, precise terms, and claims no stronger than their evidence. An invented source or figure is a serious fault. An edit must keep the author's meaning.",
    ),
    (
        "business-analysis",
        gettext_noop("Business analysis"),
        gettext_noop("Markets, strategy, figures and decisions."),
        "Look for sound arithmetic, stated assumptions, risks and a recommendation that can be acted on. Invented figures are a serious fault, and generic advice is worth little.",
    ),
    (
        "creative-writing",
        gettext_noop("Creative writing"),
        gettext_noop("Stories, poems, scripts and slogans."),
        "Invention is no fault here: take accuracy to mean keeping to the form and limits that were asked for. Look for originality, a consistent voice and concrete detail, and count cliché against an answer.",
    ),
]


def open_the_first_arenas(apps: Any, schema_editor: Any) -> None:
    for slug, name, description, rubric in ARENAS:
        apps.get_model("arena", "Arena").objects.get_or_create(
            slug=slug, defaults={"name": name, "description": description, "rubric": rubric}
        )


def index_the_questions(apps: Any, schema_editor: Any) -> None:
    Term = apps.get_model("arena", "Term")
    for pk, text in apps.get_model("arena", "Question").objects.values_list("pk", "text").iterator(200):
        Term.objects.bulk_create(
            (Term(question_id=pk, text=term) for term in index_terms(mask(text))), ignore_conflicts=True
        )


class Migration(migrations.Migration):
    dependencies = [("arena", "0002_community")]

    operations = [
        migrations.RunPython(open_the_first_arenas, migrations.RunPython.noop),
        migrations.RunPython(index_the_questions, migrations.RunPython.noop),
    ]
