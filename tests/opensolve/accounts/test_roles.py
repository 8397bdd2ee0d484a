from django.contrib.auth.models import Group, Permission
from django.core.management import call_command

from judging.models import Expert
from opensolve.accounts.models import Invitation, User


def status(person, section):
    return person.browser.get(f"/admin/{section}", follow=True).status_code


def test_a_moderator_gets_only_the_moderators_part_of_the_admin(root, ada):
    root.act("accounts_user", "make_moderator", ada.user)
    invitation = f"accounts/invitation/{Invitation.objects.create().pk}"
    for section in ("", "judging/case/", "judging/expert/", "arena/round/", "accounts/invitation/add/", invitation):
        assert status(ada, section) == 200, section
    closed = "accounts/user accounts/apikey auth/group agents/model agents/call arena/question arena/answer"
    assert {status(ada, f"{section}/") for section in closed.split()} <= {403, 404}
    root.act("accounts_user", "unmake_moderator", ada.user, root.user)
    assert (status(ada, ""), status(root, "")) == (403, 200)


def test_only_a_superuser_appoints_moderators(ada, bob):
    User.objects.filter(pk=ada.user.pk).update(is_staff=True)
    ada.user.user_permissions.set(Permission.objects.filter(codename="change_user"))
    ada.act("accounts_user", "make_moderator", bob.user)
    assert not bob.user.groups.exists()


def test_migrating_puts_the_groups_permissions_right(transactional_db):
    group = Group.objects.get(name="Moderators")
    intended = set(group.permissions.values_list("codename", flat=True))
    assert {"change_case", "view_round", "add_invitation"} <= intended
    group.permissions.set(Permission.objects.filter(codename="delete_user"))
    call_command("migrate", verbosity=0)
    assert set(group.permissions.values_list("codename", flat=True)) == intended


def test_an_expert_has_no_way_into_the_admin(ada):
    Expert.objects.create(user=ada.user, categories=[], state=Expert.State.CERTIFIED)
    assert status(ada, "") == 403
