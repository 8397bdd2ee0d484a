"""Account routes. Of django-allauth's routes, only those that work with this site's settings are included."""

from allauth.account.urls import urlpatterns as account_routes
from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path

from opensolve.accounts import first_admin, pages, providers

ALWAYS = "login logout signup inactive change_password reauthenticate".split()
WITH_MAIL = """
    email email_verification_sent confirm_email
    reset_password reset_password_done reset_password_from_key reset_password_from_key_done
""".split()

_names = {f"account_{name}" for name in ALWAYS + (WITH_MAIL if settings.SENDS_EMAIL else [])}
_sign_in_routes: list[URLPattern | URLResolver] = [
    *(route for route in account_routes if route.name in _names),
    *providers.routes(),
    path("password/set/", pages.set_password, name="account_set_password"),
    path("again/", pages.sign_in_again, name="sign_in_again"),
]
if settings.SOCIALACCOUNT_PROVIDERS:
    _sign_in_routes.append(path("providers/", include("allauth.socialaccount.urls")))

urlpatterns = [
    path("accounts/", include(_sign_in_routes)),
    path("account", pages.account, name="account"),
    path("account/keys/<int:id>/revoke", pages.revoke_key, name="revoke_key"),
    path("account/data", pages.download, name="download_data"),
    path("account/delete", pages.delete, name="delete_account"),
    path("invitation/<code>", pages.invitation, name="invitation"),
    path("setup/<token>", first_admin.setup, name="setup"),
]
