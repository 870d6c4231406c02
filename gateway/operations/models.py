from django.db import models
from django.utils import timezone

from billing.models import Wallet


class Mail(models.Model):
    """A message that waits to be sent. It is encrypted, since most hold a one-time link."""

    sealed = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    tries = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"Mail of {self.created_at}"


class Alert(models.Model):
    """That a wallet's allowance reached a level in a period, which is told once."""

    wallet = models.ForeignKey(Wallet, models.CASCADE, related_name="alerts")
    period = models.CharField(max_length=10)
    percent = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["period", "wallet", "percent"], name="alert_once")]

    def __str__(self) -> str:
        return f"{self.percent}% in {self.period}"
