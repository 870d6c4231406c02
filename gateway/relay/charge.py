"""What a finished attempt costs."""

import asyncio

from billing.models import Call
from billing.prices import Tokens
from billing.tickets import Outcome, Ticket
from gateway.relay.admission import Admitted
from gateway.relay.attempt import Attempt
from gateway.relay.estimate import fair_tokens
from gateway.relay.history import LastCall


def status_of(attempt: Attempt, *, failed: bool, left: bool) -> Call.Status:
    meter = attempt.meter
    if meter.done and not meter.failed:
        return Call.Status.OK
    if left:
        return Call.Status.CANCELLED
    produced = meter.answer_length or meter.thought_length or meter.tokens
    # A failure that the client saw nothing of is the provider's refusal, whatever it had begun.
    return Call.Status.ERROR if produced and (attempt.client.started or not failed) else Call.Status.REFUSED


def is_free(attempt: Attempt, status: Call.Status) -> bool:
    return status == Call.Status.REFUSED or not (attempt.upload and attempt.upload.sent)


def needs_estimate(attempt: Attempt, status: Call.Status) -> bool:
    meter = attempt.meter
    return not is_free(attempt, status) and not (meter.tokens and meter.usage_is_final)


def outcome_of(
    call: Admitted, ticket: Ticket, attempt: Attempt, status: Call.Status, error: str, last: LastCall
) -> Outcome:
    now, meter, model = asyncio.get_running_loop().time(), attempt.meter, call.model
    estimated = needs_estimate(attempt, status)
    if is_free(attempt, status):
        tokens = Tokens()
    elif meter.tokens and not estimated:
        tokens = meter.tokens
    else:
        unseen = _unseen_seconds(call, attempt, status, now)
        tokens = fair_tokens(meter, call.prompt, last, unseen, ticket.output_cap)
    if call.request.hour_cache and call.wire.name == "chat":  # This format does not report the split.
        tokens.cache_write_1h = tokens.cache_write

    # A provider may serve a request for the fast variant at the ordinary speed and price.
    fast = call.request.fast and meter.fast is not False
    price = model.fast_price if fast and model.fast_price else model.price
    rates = price.rates(tokens.prompt)
    cost = rates.cost(tokens)
    provider_price = price if fast else attempt.route.cost or price
    return Outcome(
        ticket,
        status,
        cost=min(cost, ticket.hold) if estimated else cost,
        tokens=tokens,
        rates=rates,
        estimated=estimated,
        provider_cost=provider_price.rates(tokens.prompt).cost(tokens),
        route=attempt.route.label,
        error=error,
        first_byte_ms=round((attempt.first_byte_at - attempt.sent_at) * 1000)
        if attempt.first_byte_at
        else None,
        duration_ms=round((now - attempt.sent_at) * 1000),
    )


def _unseen_seconds(call: Admitted, attempt: Attempt, status: Call.Status, now: float) -> float:
    """How long the model may have been producing tokens that the meter could not see."""
    thinks = call.model.row.thinking != "none"
    if attempt.first_answer_at:
        return attempt.first_answer_at - attempt.sent_at if thinks else 0
    # With no answer yet, only a client that left is charged for the wait; a stalled provider is not.
    hidden = thinks or not call.request.stream
    return now - attempt.sent_at if hidden and status == Call.Status.CANCELLED else 0
