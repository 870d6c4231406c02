"""One shape for every error under /api/v1."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler


class ProblemSerializer(serializers.Serializer[None]):
    code = serializers.CharField()
    message = serializers.CharField()


class ErrorSerializer(serializers.Serializer[None]):
    error = ProblemSerializer()


def _sentences(detail: object, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _sentences(inner, path if field == "non_field_errors" else f"{path}{field}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, path)
    else:
        yield f"{path}{detail}"


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        code, message = "invalid_request", " ".join(_sentences(error.detail))
    else:
        code, message = response.data["detail"].code, str(response.data["detail"])
    response.data = {"error": {"code": code, "message": message}}
    return response


@csrf_exempt
def not_found(request: HttpRequest) -> JsonResponse:
    message = "There is no such address; they have no trailing slash. /api/v1/schema lists them."
    return JsonResponse({"error": {"code": "not_found", "message": message}}, status=404)
