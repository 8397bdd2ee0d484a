"""Fetch the question that a request names, if its sender may open it."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from arena import visibility
from arena.models import Question


def find(request: HttpRequest, slug: str) -> Question:
    return get_object_or_404(Question.visible_to(request.user), slug=slug)


def find_readable(request: HttpRequest, slug: str) -> Question:
    found = find(request, slug)
    visibility.check_readable(found, request.user)
    return found
