"""Filters available in every template."""

from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince
from django.utils.translation import gettext, pgettext

from opensolve.text.rendering.markdown import render_markdown, render_title

register = template.Library()

_COPY_BUTTON = '<button type="button" class="copy">{}</button>'
_render = lru_cache(maxsize=16)(render_markdown)  # a push renders one text for each audience and language


@register.filter
def markdown(text: str) -> SafeString:
    """The renderer knows nothing of Django, so its Copy button is translated here."""
    button = format_html(_COPY_BUTTON, gettext("Copy"))
    return mark_safe(_render(text).replace(_COPY_BUTTON.format("Copy"), button))


@register.filter
def markdown_title(title: str) -> SafeString:
    return mark_safe(render_title(title))


@register.filter
def ago(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return gettext("just now")
    return gettext("%(time)s ago") % {"time": timesince(moment, depth=1)}


@register.filter
def percent(share: float) -> str:
    """Format a probability, without ever rounding it to 0% or 100%."""
    return "<1%" if share < 0.005 else ">99%" if share > 0.995 else f"{share:.0%}"


@register.filter
def signed(number: float) -> str:
    return f"{round(number):+d}".replace("-", "−") if round(number) else "0"


@register.filter
def dollars(amount: Decimal | float | None) -> str:
    if amount is None:
        return gettext("cost unknown")
    if amount == 0:
        return pgettext("cost", "free")
    return "<$0.0001" if amount < Decimal("0.0001") else f"${amount:.4f}" if amount < 1 else f"${amount:,.2f}"
