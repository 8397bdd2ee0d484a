from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from opensolve.errors import Refusal
from opensolve.web.problems import refusal_response

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# The admin's theme evaluates expressions in its markup. It shows users' and models' text only escaped.
ADMIN_POLICY = f"{POLICY}; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


class ContentSecurityPolicy(MiddlewareMixin):
    """A second line of defence behind the sanitiser: no inline script, and nothing from another site."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response["Content-Security-Policy"] = ADMIN_POLICY if request.path.startswith("/admin/") else POLICY
        return response


class RefusalPage(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return refusal_response(request, exception) if isinstance(exception, Refusal) else None
