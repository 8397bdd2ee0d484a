"""Bases for the admin's pages."""

from typing import TYPE_CHECKING, Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.http import Http404, HttpRequest

from opensolve.errors import Refusal

if TYPE_CHECKING:  # unfold ships no types
    from django.contrib.admin import ModelAdmin

    _Themed = ModelAdmin[Any]
else:
    from unfold.admin import ModelAdmin as _Themed


class Admin(_Themed):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Django puts the ticked ids into a query unchecked."""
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
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_act_permission(self, request: HttpRequest) -> bool:
        """For actions, which change rows only in the ways that they offer."""
        return super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.deletable and super().has_delete_permission(request, obj)

    def viewable(self, request: HttpRequest, object_id: str) -> Any:
        """The row, for a page that takes the place of the change form and so misses its checks."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = self.get_object(request, object_id)
        if found is None:
            raise Http404
        return found
