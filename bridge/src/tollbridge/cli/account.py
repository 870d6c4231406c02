"""`tollbridge models`, `usage` and `whoami`."""

import asyncio
from argparse import Namespace

from tollbridge.account.choice import KEY_VARIABLE, choose_gateway, from_environment
from tollbridge.cli.escape import exact
from tollbridge.cli.numbers import format_credits
from tollbridge.home import Home


def models(_: Namespace) -> None:
    rows = [("MODEL", "FAMILY", "CONTEXT", "CREDITS PER MILLION IN / OUT", "")]
    for model in asyncio.run(choose_gateway(Home.locate()).models()):
        price = f"{format_credits(model.price.input)} / {format_credits(model.price.output)}"
        rows.append((model.id, model.family, f"{model.context:,}", price, "default" if model.default else ""))
    _print_table(*rows)


def usage(_: Namespace) -> None:
    wallet = asyncio.run(choose_gateway(Home.locate()).usage())
    _print_table(
        ("Plan", wallet.plan or "none"),
        ("Available", f"{format_credits(wallet.available)} credits"),
        ("Allowance", format_credits(wallet.allowance)),
        ("Used this period", format_credits(wallet.used)),
        ("Held for running calls", format_credits(wallet.held)),
        ("Bought or granted", format_credits(wallet.credits)),
        ("Resets", f"{wallet.resets_at.astimezone():%Y-%m-%d %H:%M %Z}" if wallet.resets_at else "never"),
    )


def whoami(_: Namespace) -> None:
    gateway = choose_gateway(Home.locate())
    person = asyncio.run(gateway.me())
    _print_table(
        ("Email", person.email),
        ("Plan", person.plan or "none"),
        ("Team", person.team or "none"),
        ("Gateway", gateway.url),
        ("Credentials", KEY_VARIABLE if from_environment(KEY_VARIABLE) else "from `tollbridge login`"),
    )


def _print_table(*rows: tuple[str, ...]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(exact("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()))
