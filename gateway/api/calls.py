"""/calls."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers

from billing.models import Call
from gateway.api.authentication import person
from gateway.api.fields import CreditsField


class CallSerializer(serializers.ModelSerializer[Call]):
    credits = CreditsField()
    rates = serializers.DictField(
        child=serializers.CharField(), allow_null=True, help_text="Credits per million tokens."
    )
    key = serializers.IntegerField(source="key_id", allow_null=True)

    class Meta:
        model = Call
        fields = (
            *("id", "started_at", "model", "format", "status", "error"),
            *("fresh_input", "cache_read", "cache_write", "cache_write_1h", "output", "estimated"),
            *("rates", "credits", "first_byte_ms", "duration_ms", "key", "chat", "run"),
            *("client_version", "client_platform", "installation"),
        )


class CallFilter(serializers.Serializer[None]):
    run = serializers.UUIDField(required=False)
    chat = serializers.UUIDField(required=False)
    model = serializers.CharField(required=False)
    status = serializers.ChoiceField(Call.Status.choices, required=False)


@extend_schema(parameters=[CallFilter])
class CallList(generics.ListAPIView[Call]):
    """Your model calls, newest first."""

    serializer_class = CallSerializer

    def get_queryset(self) -> QuerySet[Call]:
        wanted = CallFilter(data=self.request.query_params)
        wanted.is_valid(raise_exception=True)
        return Call.objects.filter(user=person(self.request), **wanted.validated_data)
