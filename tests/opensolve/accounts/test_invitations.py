import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from opensolve.accounts import invitations
from opensolve.accounts.models import Invitation, User
from tests.support.visitors import GITHUB, Visitor


@pytest.fixture(autouse=True)
def by_invitation(configure, transactional_db):
    configure(OPENSOLVE_REGISTRATION="invitation")


def invited(invitation):
    visitor = Visitor()
    visitor.get(invitation.path)
    return visitor


def test_nobody_signs_up_uninvited_but_members_sign_in(identity, visitor, eve):
    assert "by invitation" in visitor.sign_up("ann").text
    assert "by invitation" in visitor.go_through(GITHUB).text
    assert {visitor.get(f"/invitation/{code}").status_code for code in ("guess", "%00")} == {404}
    assert (eve.name, User.objects.count()) == ("eve", 1)


def test_a_link_from_the_admin_admits_as_many_as_it_says(root):
    form = {"uses": 2, "expires_at_0": "2999-01-01", "expires_at_1": "00:00"}
    page = root.browser.post("/admin/accounts/invitation/add/", form, follow=True)
    link = re.search(r"Send this link: (http[\w:/-]+)", page.text)[1]
    visitors = [Visitor() for _ in range(3)]
    for visitor in visitors:
        visitor.get(link)
        visitor.sign_up("not a name")
    for number, visitor in enumerate(visitors):
        visitor.sign_up(f"guest{number}")
    assert [visitor.name for visitor in visitors] == ["guest0", "guest1", None]
    assert "used up" in Visitor().get(link).text


@pytest.mark.parametrize("end", [lambda rows: rows.update(expires_at=timezone.now()), lambda rows: rows.delete()])
def test_an_invitation_that_ends_while_the_form_is_open_admits_nobody(end):
    visitor = invited(Invitation.objects.create())
    end(Invitation.objects.all())
    assert "by invitation" in visitor.sign_up("ann").text
    assert not User.objects.exists()


def test_a_sign_up_through_a_provider_uses_the_invitation(identity):
    invitation = Invitation.objects.create()
    first, second = invited(invitation), invited(invitation)
    first.go_through(GITHUB)
    identity.id = 8
    second.go_through(GITHUB)
    first.finish_sign_up("first")
    second.finish_sign_up("second")
    assert (first.name, second.name, Invitation.objects.get().used) == ("first", None, 1)


def test_people_who_race_for_the_last_use_get_one_account(monkeypatch):
    invitation, may_sign_up, all_checked = Invitation.objects.create(), invitations.may_sign_up, threading.Barrier(4)
    visitors = [invited(invitation) for _ in range(4)]
    monkeypatch.setattr(invitations, "may_sign_up", lambda request: (may_sign_up(request), all_checked.wait(30))[0])

    def sign_up(number):
        try:
            return visitors[number].sign_up(f"guest{number}").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(sign_up, range(4))) == [200, 403, 403, 403]
    assert (User.objects.count(), Invitation.objects.get().used) == (1, 1)
