"""Base classes for the admin's pages."""

from typing import TYPE_CHECKING, Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from opensolve.errors import Refusal

if TYPE_CHECKING:  # unfold ships no types
    from django.contrib.admin import ModelAdmin

    _Themed = ModelAdmin[Any]
else:
    from unfold.admin import ModelAdmin as _Themed

PAGES_AHEAD = 10


class _AtLeast(int):
    def __str__(self) -> str:
        return f"{int(self)}+"


class Admin(_Themed):
    """Counts a list's rows only a few pages ahead and then shows "1100+", so that a large table is no slower."""

    show_full_result_count = False

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet[Any], per_page: int, *args: Any, **options: Any
    ) -> Any:
        paginator = super().get_paginator(request, queryset, per_page, *args, **options)
        page = request.GET.get("p") or request.GET.get("page", "")  # lists use "p", and autocomplete uses "page"
        most = ((int(page[:9]) if page.isdecimal() else 1) + PAGES_AHEAD) * per_page
        count = queryset.order_by().values("pk")[: most + 1].count()
        paginator.count = _AtLeast(most) if count > most else count
        return paginator

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Validate the selected ids, which Django would put into a query unchecked."""
        try:
            for id in request.POST.getlist(ACTION_CHECKBOX_NAME):
                self.opts.pk.to_python(id)
                ProhibitNullCharactersValidator()(id)
        except ValidationError:
            raise Refusal("That is not a row's id. Reload the list, and choose again.") from None
        return super().changelist_view(request, extra_context)


class RecordAdmin(Admin):
    """Rows that record what happened can be read but not rewritten."""

    deletable = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_act_permission(self, request: HttpRequest) -> bool:
        """The permission for admin actions, which can change rows although the change form cannot."""
        return super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.deletable and super().has_delete_permission(request, obj)

    def get_viewable_or_404(self, request: HttpRequest, object_id: str) -> Any:
        """Fetch a row with a permission check, for a page that replaces the change form and so skips its checks."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = self.get_object(request, object_id)
        if found is None:
            raise Http404
        return found
