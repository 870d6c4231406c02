"""The endpoints that programs call."""

from authlib.oauth2.rfc8628 import DEVICE_CODE_GRANT_TYPE
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from accounts.oauth.server import origin, server

ENDPOINTS = ("authorization", "token", "device_authorization", "revocation")


@require_safe
def metadata(request: HttpRequest) -> JsonResponse:
    issuer = origin(request)
    return JsonResponse(
        {
            "issuer": issuer,
            **{f"{name}_endpoint": issuer + reverse(f"oauth_{name}") for name in ENDPOINTS},
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": ["authorization_code", "refresh_token", DEVICE_CODE_GRANT_TYPE],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
        }
    )


@csrf_exempt
@require_POST
@transaction.atomic
def token(request: HttpRequest) -> HttpResponse:
    return server.create_token_response(request)


@csrf_exempt
@require_POST
def endpoint(request: HttpRequest, name: str) -> HttpResponse:
    return server.create_endpoint_response(name, request)
