from typing import Any

from allauth.account.auth_backends import AuthenticationBackend


class SingleSignOnOnly(AuthenticationBackend):  # type: ignore[misc]
    """Accepts no password. A session names its backend, so switching to this one also ends older sessions."""

    def authenticate(self, request: Any, **credentials: Any) -> None:
        return None

    async def aauthenticate(self, request: Any, **credentials: Any) -> None:
        return None
