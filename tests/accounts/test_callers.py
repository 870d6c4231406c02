from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts import first_admin
from accounts.callers import identify
from accounts.keys import create_key, revoke_key
from accounts.models import User
from accounts.people import add_person
from tests.support.gateway import PASSWORD

pytestmark = pytest.mark.django_db


def test_only_live_keys_identify_their_owner():
    user = add_person("dev@example.com")
    live, live_token = create_key(user, "live", expires_at=timezone.now() + timedelta(minutes=1))
    _, expired_token = create_key(user, "expired", expires_at=timezone.now())
    revoked, revoked_token = create_key(user, "revoked")
    revoke_key(revoked)
    caller, *others = identify([live_token, expired_token, revoked_token, live.digest, ""])
    assert (caller.user_id, caller.key_id, others) == (user.pk, live.pk, [None] * 4)
    assert [key.name for key in user.keys.exclude(last_used_at=None)] == ["live"]


def test_setup_links_make_one_admin_between_them():
    User.objects.update(is_superuser=False)
    first, second = first_admin.new_setup_token(), first_admin.new_setup_token()
    assert not first_admin.is_setup_token("guess")
    first_admin.create_first_admin(first, "admin@example.com", PASSWORD).delete()
    for token in (first, second):
        with pytest.raises(ValidationError, match="has been used"):
            first_admin.create_first_admin(token, "late@example.com", PASSWORD)
