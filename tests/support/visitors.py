"""Someone at the site's door, with a browser of their own."""

import httpx
from django.contrib.auth import get_user
from django.test import Client

PASSWORD = "a long passphrase"
GITHUB, OIDC = "/accounts/github/login/", "/accounts/oidc/sso/login/"


class Visitor(Client):
    @property
    def name(self):
        """Who is signed in, if anyone."""
        return get_user(self).username or None

    def send(self, path, **form):
        return self.post(path, form, follow=True)

    def sign_up(self, name, **form):
        return self.send("/accounts/signup/", username=name, password1=PASSWORD, password2=PASSWORD, **form)

    def sign_in(self, name, password=PASSWORD):
        return self.send("/accounts/login/", login=name, password=password)

    def go_through(self, provider):
        return self.get(httpx.get(self.post(provider).url).headers["Location"], follow=True)

    def finish_sign_up(self, name, **form):
        return self.send("/accounts/providers/signup/", username=name, **form)

    def grow_stale(self):
        session = self.session
        session["signed_in_at"] -= 3600
        session.save()
