"""Mail goes through a table, so that no page waits for the mail server and no outage loses a message."""

import json
import logging
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage, EmailMultiAlternatives, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

from gateway.catalog.sealing import seal, unseal
from gateway.operations.models import Mail

log = logging.getLogger(__name__)

FIELDS = ("subject", "body", "from_email", "to", "cc", "bcc", "reply_to", "alternatives")
MOST_TRIES = 10  # The waits double from a minute, so the last try comes after about eight hours.


class Outbox(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        described = ({field: getattr(message, field, None) for field in FIELDS} for message in email_messages)
        return len(
            Mail.objects.bulk_create(
                Mail(sealed=seal(json.dumps(fields, default=str))) for fields in described
            )
        )


def send_mail() -> None:
    while mail := Mail.objects.filter(due_at__lte=timezone.now()).order_by("due_at").first():
        # Moving the due time claims the message from other workers, and is also its retry.
        row, later = Mail.objects.filter(pk=mail.pk), timezone.now() + timedelta(minutes=2**mail.tries)
        if not row.filter(tries=mail.tries).update(tries=mail.tries + 1, due_at=later):
            continue
        try:
            server = get_connection(settings.MAIL_SERVER_BACKEND)
            EmailMultiAlternatives(**json.loads(unseal(mail.sealed)), connection=server).send()
        except Exception as error:  # One message that can never be sent must not block the rest.
            log.error("Try %s of %s to send mail %s failed: %r", mail.tries + 1, MOST_TRIES, mail.pk, error)
            if mail.tries + 1 < MOST_TRIES:
                continue
        row.delete()
