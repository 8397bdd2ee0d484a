from typing import TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)


def newest_first(request: HttpRequest, rows: QuerySet[Row]) -> QuerySet[Row]:
    """The rows before `?before=ID`, newest first. Paging by id makes a deep page as cheap as the first."""
    before = request.GET.get("before", "")
    return (rows.filter(pk__lt=int(before[:18])) if before.isascii() and before.isdigit() else rows).order_by("-pk")


def page_of(request: HttpRequest, rows: QuerySet[Row], size: int) -> tuple[list[Row], int | None]:
    """A page of rows, and the `before` of the next page, if there is one."""
    found = list(newest_first(request, rows)[: size + 1])
    return found[:size], found[size - 1].pk if len(found) > size else None
