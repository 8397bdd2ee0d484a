import pytest

from opensolve.accounts.mail import verified_address
from opensolve.accounts.models import User
from tests.support.mail import MailServer, write_certificate
from tests.support.visitors import PASSWORD, Visitor

ADDRESS, NEW = "ann@example.org", "another passphrase"


@pytest.fixture
def ann(smtp, visitor):
    visitor.sign_up("ann", email=ADDRESS)
    visitor.send(smtp.link)
    return visitor


def reset(visitor, link):
    return visitor.send(visitor.get(link).url, password1=NEW, password2=NEW)


def test_without_mail_no_page_asks_for_an_address_or_offers_a_reset(visitor, eve):
    pages = [visitor.get("/accounts/login/"), visitor.get("/accounts/signup/")]
    for page in [*pages, eve.get("/account"), eve.get("/accounts/password/change/")]:
        assert "reset" not in page.text and "email" not in page.text.lower()
    assert visitor.get("/accounts/password/reset/").status_code == 404
    visitor.sign_up("ann", email=ADDRESS)
    assert (visitor.name, User.objects.get(username="ann").email) == ("ann", "")


def test_an_address_is_required_and_must_be_verified_before_use(smtp, visitor):
    assert "This field is required" in visitor.sign_up("ann").text
    assert "Check your email" in visitor.sign_up("ann", email="Ann@Example.org").text
    assert "Check your email" in visitor.sign_in("ann").text
    assert (visitor.name, verified_address(User.objects.get())) == (None, None)
    visitor.send(smtp.link)
    assert (visitor.name, verified_address(User.objects.get())) == ("ann", ADDRESS)
    assert [message["To"] for message in smtp.messages] == [ADDRESS, ADDRESS]


def test_a_link_opened_in_another_browser_verifies_once_and_signs_nobody_in(smtp, visitor):
    visitor.sign_up("ann", email=ADDRESS)
    other = Visitor()
    other.send(smtp.link)
    assert other.name is None
    assert "expired, or has been used" in other.get(smtp.link).text
    other.sign_in(ADDRESS)
    assert other.name == "ann"


def test_signing_up_with_a_taken_address_tells_only_its_owner(ann, smtp):
    assert "Check your email" in Visitor().sign_up("other", email=ADDRESS).text
    assert "already has an account" in smtp.text
    assert smtp.link == "http://arena.test/accounts/password/reset/"
    assert User.objects.count() == 1


def test_typing_someones_address_does_not_keep_them_out(smtp, visitor):
    Visitor().sign_up("early", email=ADDRESS)
    early_link = smtp.link
    visitor.sign_up("ann", email=ADDRESS)
    visitor.send(smtp.link)
    assert visitor.name == "ann"
    Visitor().send(early_link)
    assert verified_address(User.objects.get(username="early")) is None


def test_a_reset_link_works_once_and_signs_other_browsers_out(ann, smtp):
    other = Visitor()
    assert "/accounts/password/reset/" in other.get("/accounts/login/").text
    other.send("/accounts/password/reset/", email=ADDRESS)
    assert "Your password is changed" in reset(other, smtp.link).text
    assert "expired, or has been used" in Visitor().get(smtp.link, follow=True).text
    other.sign_in("ann", NEW)
    assert (other.name, ann.name) == ("ann", None)


def test_a_reset_lifts_the_limit_on_wrong_passwords(ann, smtp):
    other = Visitor()
    assert [other.sign_in(login, "wrong").status_code for login in ["ann", ADDRESS] * 3][-1] == 429
    other.send("/accounts/password/reset/", email=ADDRESS)
    reset(other, smtp.link)
    other.sign_in("ann", NEW)
    assert other.name == "ann"


def test_an_unverified_address_gets_no_reset_link(smtp, eve, visitor):
    eve.send("/accounts/email/", email="typo@example.org", action_add="")
    assert "Check your email" in visitor.send("/accounts/password/reset/", email="typo@example.org").text
    assert "/key/" not in smtp.text


@pytest.mark.parametrize("address", [ADDRESS, "nobody@example.org"])
def test_resets_are_limited_for_each_mailbox_whether_or_not_it_has_an_account(ann, address):
    statuses = [Visitor().send("/accounts/password/reset/", email=address).status_code for _ in range(6)]
    assert statuses == [200] * 5 + [429]
    assert Visitor().send("/accounts/password/reset/", email="next@example.org").status_code == 200


def test_mail_ignores_the_host_header(ann, smtp):
    other = Visitor(headers={"Host": "localhost:666"})
    other.post("/accounts/password/reset/", {"email": ADDRESS})
    other.post("/accounts/signup/", {"username": "bo", "email": "bo@example.org", "password1": NEW, "password2": NEW})
    assert len(smtp.messages) == 3
    for message in smtp.messages:
        assert "http://arena.test/accounts/" in message.get_content() and "localhost" not in message.get_content()


def test_an_account_from_before_mail_signs_in_and_can_add_an_address(eve, smtp, visitor):
    eve.send("/accounts/email/", email="eve@example.org", action_add="")
    visitor.sign_in("eve")
    assert visitor.name == "eve"
    eve.send(smtp.link)
    assert "eve@example.org" in eve.get("/account").text


def test_an_address_is_replaced_by_verifying_another_first(ann, smtp):
    ann.send("/accounts/email/", email=ADDRESS, action_remove="")
    assert verified_address(User.objects.get()) == ADDRESS
    ann.send("/accounts/email/", email="new@example.org", action_add="")
    ann.send(smtp.link)
    ann.send("/accounts/email/", email="new@example.org", action_primary="")
    ann.send("/accounts/email/", email=ADDRESS, action_remove="")
    assert [address.email for address in User.objects.get().emailaddress_set.all()] == ["new@example.org"]


def test_an_old_session_must_give_the_password_to_add_an_address(ann, smtp):
    ann.grow_stale()
    asked = ann.post("/accounts/email/", {"email": "new@example.org", "action_add": ""})
    assert (asked.url.startswith("/accounts/reauthenticate/"), len(smtp.messages)) == (True, 1)
    ann.send(asked.url, password=PASSWORD)
    assert smtp.messages[1]["To"] == "new@example.org"


def test_an_outage_is_explained_and_signing_in_later_sends_the_link(smtp, visitor):
    smtp.down = True
    for response in (visitor.sign_up("ann", email=ADDRESS), visitor.send("/accounts/password/reset/", email=ADDRESS)):
        assert (response.status_code, "could not be sent" in response.text) == (503, True)
    assert {visitor.sign_in("ann").status_code for _ in range(6)} == {503}
    smtp.down = False
    visitor.sign_in("ann")
    visitor.send(smtp.link)
    assert visitor.name == "ann"


@pytest.mark.parametrize("scheme", ["smtp+starttls", "smtps"])
def test_the_password_goes_only_over_tls_to_a_trusted_server(configure, visitor, scheme, tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "server.pem")
    with MailServer(scheme, certificate) as server:
        configure(**server.variables("http://arena.test", login="me%40example.org:p%2Fw@"))
        assert visitor.sign_up("ann", email=ADDRESS).status_code == 503
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        visitor.sign_in("ann")
    assert (server.logins, len(server.messages)) == ([("me@example.org", "p/w", True)], 1)
