"""Phrases from the modules that are free of Django, listed here so that `make messages` finds them."""

from django.utils.translation import gettext_noop

SECRET_KINDS = (
    gettext_noop("a private key"),
    gettext_noop("a provider API key"),
    gettext_noop("a Google API key"),
    gettext_noop("an AWS access key"),
    gettext_noop("a GitHub token"),
    gettext_noop("a Slack token"),
    gettext_noop("a Stripe key"),
    gettext_noop("an OpenSolve key"),
    gettext_noop("a Google OAuth secret"),
    gettext_noop("a GitLab token"),
    gettext_noop("a cloud access key"),
    gettext_noop("a signed web token"),
    gettext_noop("an API key or token"),
    gettext_noop("an AWS secret key"),
    gettext_noop("an Azure key"),
    gettext_noop("a password in a URL"),
    gettext_noop("a webhook address"),
    gettext_noop("a password"),
    gettext_noop("a session cookie"),
)
