from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.utils import timezone

from opensolve.accounts import throttles
from opensolve.accounts.models import RateWindow
from tests.support.visitors import PASSWORD, Visitor


def test_five_wrong_passwords_close_an_account_to_strangers_for_a_while(eve):
    for number, name in enumerate(["eve", "EVE", "Eve", "eVe", "evE"]):
        assert Visitor(REMOTE_ADDR=f"192.0.2.{number}").sign_in(name, "wrong").status_code == 200
    refused = Visitor().sign_in("eve")
    assert (refused.status_code, "Try again in 15 minutes" in refused.text) == (429, True)
    assert 0 < int(refused["Retry-After"]) <= 900
    RateWindow.objects.update(resets_at=timezone.now())
    assert "Sign out" in Visitor().sign_in("eve").text


def test_a_name_with_no_account_is_throttled_alike_and_is_not_stored(visitor):
    assert [visitor.sign_in("nobody").status_code for _ in range(6)] == [200] * 5 + [429]
    assert not RateWindow.objects.filter(name__contains="nobody").exists()


def test_guesses_made_at_once_do_not_pass_the_limit(eve):
    def guess(number):
        try:
            return Visitor().sign_in("eve", f"guess {number}").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(guess, range(16))).count(200) == 5


def test_thirty_people_behind_one_address_get_in_while_one_keeps_failing(visitor):
    names = [f"pupil{number}" for number in range(30)]
    for name in names:
        visitor.sign_up(name)
        visitor.cookies.clear()
    for _ in range(throttles.FAILURES_PER_NETWORK + 1):
        visitor.sign_in("pupil0", "wrong")
    for name in names[1:]:
        visitor.cookies.clear()
        visitor.sign_in(name, "a slip")
        visitor.sign_in(name)
        assert visitor.name == name


def test_guessing_at_many_names_closes_the_address_except_to_known_browsers(eve, visitor, monkeypatch):
    monkeypatch.setattr(throttles, "FAILURES_PER_NETWORK", 10)
    eve.send("/accounts/logout/")
    for number in range(10):
        visitor.sign_in(f"name{number}" if number > 4 else "eve", "wrong")
    assert Visitor(headers={"X-Forwarded-For": "192.0.2.1"}).sign_in("another").status_code == 429
    assert Visitor(REMOTE_ADDR="192.0.2.1").sign_in("another").status_code == 200
    eve.sign_in("eve")
    assert eve.name == "eve"


def test_sign_ups_are_limited_for_each_network(transactional_db, monkeypatch):
    monkeypatch.setattr(throttles, "SIGN_UPS_PER_NETWORK", 3)
    for number in range(3):
        Visitor(REMOTE_ADDR=f"2001:db8::{number}").sign_up(f"user{number}")
    assert Visitor(REMOTE_ADDR="2001:db8::ffff").sign_up("late").status_code == 429
    assert Visitor(REMOTE_ADDR="2001:db8:1::1").sign_up("late").status_code == 200


def test_every_form_that_takes_the_password_shares_one_limit(eve):
    paths = ["/account/delete", "/accounts/password/change/", "/accounts/reauthenticate/"] * 2
    form = {"password": "wrong", "oldpassword": "wrong", "password1": PASSWORD, "password2": PASSWORD}
    assert [eve.send(path, **form).status_code for path in paths] == [200] * 5 + [429]


def test_the_admin_has_no_sign_in_of_its_own(eve, visitor):
    assert visitor.post("/admin/login/", {"username": "eve", "password": PASSWORD}).url.startswith("/accounts/login/")
