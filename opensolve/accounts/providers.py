"""The login and callback routes for GitHub and OpenID Connect."""

import logging
from collections.abc import Callable

from allauth.socialaccount.providers.github import views as github
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from opensolve.errors import NotReady

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]


def routes() -> list[URLPattern]:
    ends = {
        "github": ("github", github.oauth2_login, github.oauth2_callback),
        "openid_connect": ("oidc/<slug:provider_id>", oidc.login, oidc.callback),
    }
    found = []
    for name in settings.SOCIALACCOUNT_PROVIDERS:
        prefix, leave, come_back = ends[name]
        found.append(path(f"{prefix}/login/", _handling_errors(leave), name=f"{name}_login"))
        found.append(path(f"{prefix}/login/callback/", _handling_errors(come_back), name=f"{name}_callback"))
    return found


def _handling_errors(view: View) -> View:
    def handled(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except (OSError, KeyError) as error:  # no reply, or a reply without a field that the protocol requires
            logger.error("The sign-in provider failed at %s: %r", request.path, error)
            raise NotReady(_("The sign-in provider is not answering as it should. Try again later.")) from None

    return handled
