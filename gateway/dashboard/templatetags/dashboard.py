from django import template
from django.conf import settings

from billing.amounts import to_credits
from gateway.people.models import Domain

register = template.Library()


@register.filter
def credits(millionths: int | None) -> str:
    return "" if millionths is None else to_credits(millionths)


@register.simple_tag
def passwords_work() -> bool:
    return not settings.REQUIRE_SSO


@register.simple_tag
def signup_is_open() -> bool:
    return Domain.objects.exists()
