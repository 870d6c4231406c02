from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User


@transaction.atomic
def add_person(email: str, password: str | None = None, *, admin: bool = False) -> User:
    """Adds someone whom the operator vouches for, so the address counts as verified."""
    user = User(email=email.strip().lower(), is_staff=admin, is_superuser=admin)
    if User.objects.filter(email=user.email).exists():
        raise ValidationError(f"{user.email} already has an account.")
    if password is not None:
        validate_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user
