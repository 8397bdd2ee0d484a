import pytest

from opensolve.accounts.mail import verified_address
from opensolve.accounts.models import User
from tests.support.visitors import GITHUB, OIDC, PASSWORD, Visitor

either = pytest.mark.parametrize("door", [GITHUB, OIDC])


@pytest.fixture
def grace(identity, visitor):
    visitor.go_through(OIDC)
    visitor.finish_sign_up("grace")
    return visitor


def test_no_provider_is_offered_until_one_is_configured(visitor):
    page = visitor.get("/accounts/login/")
    assert "Continue with" not in page.text and "form-action 'self';" in page["Content-Security-Policy"]
    assert {visitor.post(door).status_code for door in (GITHUB, OIDC)} == {404}


def test_only_the_sign_in_pages_may_send_a_form_on_to_a_provider(identity, visitor):
    page = visitor.get("/accounts/login/")
    assert f"form-action 'self' https: {identity.address};" in page["Content-Security-Policy"]
    assert "Continue with Acme &lt;ID&gt;" in page.text
    assert "form-action 'self';" in visitor.get("/")["Content-Security-Policy"]


@either
def test_someone_signs_up_through_a_provider_and_comes_back(identity, visitor, door):
    assert 'value="grace"' in visitor.go_through(f"{door}?next=/experts").text
    assert "Expert desk</h1>" in visitor.finish_sign_up("hopper").text
    later = Visitor()
    later.go_through(door)
    assert (visitor.name, later.name, User.objects.get().email) == ("hopper", "hopper", "")


@either
@pytest.mark.parametrize(("verified", "typed"), [(True, "grace"), (False, "grace"), (True, "other")])
def test_only_an_address_that_the_provider_verified_needs_no_link(identity, smtp, visitor, door, verified, typed):
    identity.verified = verified
    visitor.go_through(door)
    visitor.finish_sign_up("grace", email=f"{typed}@example.org")
    if not verified or typed == "other":
        assert visitor.name is None
        visitor.send(smtp.link)
    assert (visitor.name, verified_address(User.objects.get())) == ("grace", f"{typed}@example.org")


def test_a_shared_name_or_address_does_not_open_someone_elses_account(identity, smtp, eve, visitor):
    eve.send("/accounts/email/", email=identity.email, action_add="")
    eve.send(smtp.link)
    identity.name = "eve"
    visitor.go_through(OIDC)
    page = visitor.finish_sign_up("eve", email=identity.email).text
    assert "already exists" in page and "This address has an account" in page
    assert visitor.name is None


@either
def test_a_provider_is_connected_and_disconnected(identity, eve, visitor, door):
    assert "Disconnect" in eve.go_through(f"{door}?process=connect").text
    visitor.go_through(door)
    assert visitor.name == "eve"
    eve.send("/accounts/providers/", account=User.objects.get().socialaccount_set.get().pk)
    assert "Finish signing up" in Visitor().go_through(door).text


def test_the_only_way_in_cannot_be_disconnected(grace):
    connection = User.objects.get().socialaccount_set.get()
    assert "no password set up" in grace.send("/accounts/providers/", account=connection.pk).text
    grace.send("/accounts/password/set/", password1=PASSWORD, password2=PASSWORD)
    assert "Disconnect<" not in grace.send("/accounts/providers/", account=connection.pk).text


def test_with_no_password_a_fresh_sign_in_stands_in_for_it(grace):
    grace.grow_stale()
    for path in ("/account/delete", "/accounts/password/set/"):
        assert "Sign in once more" in grace.send(path, password1=PASSWORD, password2=PASSWORD).text
    assert "Sign in once more" in grace.go_through(f"{GITHUB}?process=connect").text
    assert "What goes" in grace.go_through(f"{OIDC}?next=/account/delete").text
    grace.send("/account/delete")
    assert not User.objects.exists()


def test_a_suspended_account_is_told_so_however_it_signs_in(grace, eve):
    User.objects.update(is_active=False)
    for page in (Visitor().go_through(OIDC), Visitor().sign_in("eve")):
        assert "This account is suspended" in page.text
    assert "suspended" not in Visitor().sign_in("eve", "wrong").text


def test_a_sign_in_that_fails_is_explained(identity, visitor):
    assert "did not work" in visitor.get(f"{OIDC}callback/?code=a&state=b").text
    identity.audience = "another site"
    assert "did not work" in visitor.go_through(OIDC).text
    identity.declines = True
    assert "was cancelled" in visitor.go_through(GITHUB).text
    identity.down = True
    response = visitor.post(OIDC)
    assert (response.status_code, "not answering" in response.text) == (503, True)
    assert not User.objects.exists()
