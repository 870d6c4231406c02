from typing import Any

from drf_spectacular.openapi import AutoSchema

from gateway.api.errors import ErrorSerializer


class SchemaWithErrors(AutoSchema):
    """Documents the one error shape on every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            error = self.resolve_serializer(ErrorSerializer, "response").ref
            content = {"application/json": {"schema": error}}
            operation["responses"]["4XX"] = {"description": "The request was refused.", "content": content}
        return operation
