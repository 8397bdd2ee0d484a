import pytest

from opensolve.errors import Refusal

MAIL = {"EMAIL_URL": "smtp://127.0.0.1", "EMAIL_FROM": "arena@example.org", "URL": "https://arena.test"}


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        (MAIL | {"EMAIL_FROM": ""}, "OPENSOLVE_EMAIL_FROM must be set"),
        (MAIL | {"EMAIL_URL": ""}, "OPENSOLVE_EMAIL_URL must be set"),
        (MAIL | {"URL": ""}, "OPENSOLVE_URL must be set"),
        (MAIL | {"EMAIL_URL": "imap://mail.test"}, "must start with smtp://"),
        (MAIL | {"EMAIL_URL": "smtp://mail.test?tls=1"}, "nothing after the port"),
        (MAIL | {"EMAIL_URL": "smtp://me:hunter2@mail.test"}, "unencrypted"),
        (MAIL | {"EMAIL_URL": "smtps://me:hunter2/@mail.test"}, "Percent-encode"),
        (MAIL | {"EMAIL_FROM": "Arena"}, "must be an address"),
        ({"GITHUB_CLIENT_SECRET": "hunter2"}, "OPENSOLVE_GITHUB_CLIENT_ID must be set"),
        ({"GITHUB_URL": "https://git.test"}, "OPENSOLVE_GITHUB_CLIENT_SECRET must be set"),
        ({"OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "hunter2"}, "OPENSOLVE_OIDC_URL must be set"),
        ({"OIDC_NAME": "Acme"}, "OPENSOLVE_OIDC_URL and"),
        ({"REGISTRATION": "closed"}, "open or invitation"),
    ],
)
def test_a_faulty_configuration_is_refused_with_advice_and_without_its_secret(configure, variables, advice):
    with pytest.raises(Refusal, match=advice) as refusal:
        configure(**{f"OPENSOLVE_{name}": value for name, value in variables.items()})
    assert "hunter2" not in str(refusal.value)
