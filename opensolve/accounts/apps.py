from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_migrate


class AccountsConfig(AppConfig):
    name = "opensolve.accounts"

    def ready(self) -> None:
        from allauth.account.signals import password_reset

        from opensolve.accounts import recency, roles, throttles  # these need the models

        post_migrate.connect(roles.after_migrate, sender=self)
        user_logged_in.connect(recency.note_sign_in)
        password_reset.connect(throttles.reset_failures)
