from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.shortcuts import render
from django.utils import translation
from django.utils.deprecation import MiddlewareMixin

from opensolve.accounts.throttles import Throttled
from opensolve.errors import Refusal
from opensolve.web.problems import refusal_response

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# The admin's theme evaluates expressions in its markup. It shows users' and models' text only escaped.
ADMIN_POLICY = f"{POLICY}; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


class ContentSecurityPolicy(MiddlewareMixin):
    """A second line of defence behind the sanitiser: no inline script, and nothing from another site."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response["Content-Security-Policy"] = _policy(request.path)
        return response


class Language(LocaleMiddleware):
    """Keeps the admin in English: our admin pages are not translated, so Django's parts should not be either."""

    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        if request.path.startswith("/admin/"):
            translation.activate(settings.LANGUAGE_CODE)


class RefusalPage(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Throttled):
            response = render(request, "429.html", {"refusal": exception}, status=exception.status)
            response["Retry-After"] = exception.retry_after
            return response
        return refusal_response(request, exception) if isinstance(exception, Refusal) else None


def _policy(path: str) -> str:
    if path.startswith("/admin/"):
        return ADMIN_POLICY
    if path.startswith("/accounts/") and settings.SOCIALACCOUNT_PROVIDERS:
        return POLICY.replace("form-action 'self'", f"form-action 'self' {_provider_sources()}")
    return POLICY


def _provider_sources() -> str:
    """The form-action sources for sign-in. Browsers check each redirect too, and a provider may redirect anywhere.

    The looser policy is safe because the pages under /accounts/ show no questions or answers.
    """
    providers = settings.SOCIALACCOUNT_PROVIDERS
    addresses = [providers.get("github", {}).get("GITHUB_URL", "")]
    if oidc := providers.get("openid_connect"):
        addresses.append(oidc["APP"]["settings"]["server_url"])
    unencrypted = {f"http://{urlsplit(address).netloc}" for address in addresses if address.startswith("http:")}
    return " ".join(["https:", *sorted(unencrypted)])
