from decimal import Decimal

import pytest

from agents.models import Call, Model
from opensolve import rows

pytestmark = pytest.mark.django_db


def calls():
    model, _ = Model.objects.get_or_create(name="alpha")
    requests = [None, {}, {"text": "100% 'quoted' %s \"和\""}, None, [1], {"n": 1.5}, None]
    return [
        Call(model=model, key=str(n), request=request, cost=Decimal(n) / 3, settled=n == 1, input_tokens=n or None)
        for n, request in enumerate(requests)
    ]


def stored(some):
    names = [field.name for field in Call._meta.concrete_fields if field.name not in ("id", "started_at")]
    return [Call.objects.values(*names).get(pk=call.pk, started_at=call.started_at) for call in some]


@pytest.mark.parametrize("most", [40, rows.MOST_PARAMETERS])
def test_inserted_rows_are_those_that_django_would_store(monkeypatch, most):
    monkeypatch.setattr(rows, "MOST_PARAMETERS", most)
    assert stored(rows.insert_each(calls())) == stored(Call.objects.bulk_create(calls()))
    assert Call.objects.filter(request__isnull=True).count() == 6


def test_more_rows_than_one_statement_takes():
    model = Model.objects.create(name="alpha")
    many = rows.insert_each([Call(model=model, key=str(n)) for n in range(2500)])
    assert dict(Call.objects.values_list("pk", "key")) == {call.pk: call.key for call in many}


def test_an_update_writes_each_rows_own_values_and_only_those_named():
    some = rows.insert_each(calls())
    for call in some:
        call.key, call.reply, call.cost = "changed", f"reply {call.key}", None
    rows.update_each(some, {"reply", "cost"})
    assert [(row["key"], row["reply"], row["cost"]) for row in stored(some)] == [
        (str(n), f"reply {n}", None) for n in range(7)
    ]
