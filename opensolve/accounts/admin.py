from allauth.account.admin import EmailAddress
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from opensolve.accounts.models import ApiKey, User
from opensolve.web.admin import Admin, RecordAdmin

admin.site.unregister(EmailAddress)  # accounts have none; importing it from the admin module registers it first


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User], Admin):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm


@admin.register(ApiKey)
class ApiKeyAdmin(RecordAdmin):
    """Deleting a key revokes it."""

    deletable = True
    list_display = ["prefix", "user", "created_at", "last_used_at"]
    search_fields = ["user__username", "prefix"]
