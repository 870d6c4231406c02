import contextlib
import os
import socket
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandError
from django.db import connections
from uvicorn.supervisors import Multiprocess

from accounts import first_admin
from gateway.catalog.models import Model, Provider
from gateway.catalog.snapshot import provider_key
from gateway.catalog.starter import VARIABLES
from gateway.management.base import OperatorCommand

APPLICATION = "gateway.asgi:application"
EVERY_ADDRESS = ("0.0.0.0", "::")
DRAIN_SECONDS = 600


class Command(OperatorCommand):
    help = "Serve the gateway."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1)
        parser.add_argument("--daphne", action="store_true", help="run Daphne instead of uvicorn")

    def run_(self, host: str, port: int, workers: int, daphne: bool, **_: Any) -> None:
        if workers < 1 or (daphne and workers > 1):
            raise CommandError("--workers must be at least 1, and Daphne runs only one.")
        # Listening first means that the printed links work, and that a busy port is reported plainly.
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, backlog=4096)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}:{port}: {error}. Choose another with --port."
            ) from None
        if not os.environ.get("TOLLBRIDGE_PUBLIC_URL"):
            name = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
            url = f"http://{name}:{listener.getsockname()[1]}"
            os.environ["TOLLBRIDGE_PUBLIC_URL"] = settings.PUBLIC_URL = url  # Workers read the first.
            settings.ALLOWED_HOSTS.append(name)
            if host in EVERY_ADDRESS:
                self.stdout.write(
                    "Set TOLLBRIDGE_PUBLIC_URL to the address at which people reach this machine."
                )
        self.stdout.write("\n".join(greeting()))
        self.stdout.flush()
        connections.close_all()

        if daphne:
            listener.set_inheritable(True)
            command = [sys.executable, "-m", "daphne", "-v", "0", "--fd", str(listener.fileno()), APPLICATION]
            os.execv(sys.executable, command)
        config = uvicorn.Config(
            APPLICATION,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=4096,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        with contextlib.suppress(KeyboardInterrupt):
            if workers > 1:
                Multiprocess(config, sockets=[listener]).run()
            else:
                uvicorn.Server(config).run([listener])


def greeting() -> Iterator[str]:
    yield f"Tollbridge is serving at {settings.PUBLIC_URL}, with its data in {settings.DATA_DIR}."
    if not Model.objects.exists():
        yield (
            f"\nThere are no models yet. Set one of {', '.join(VARIABLES)}\n"
            "and run `make run` again (or `tollbridge-gateway catalog starter`). For any other provider,\n"
            "run `tollbridge-gateway catalog apply FILE`; docs/catalog.md describes the file."
        )
    for provider in Provider.objects.all():
        if provider_key(provider) is None:
            variable = f"Set {provider.api_key_env}, or store" if provider.api_key_env else "Store"
            yield f"\nThe provider {provider} has no usable key. {variable} one: `catalog key {provider}`."
    if not first_admin.admin_exists():
        yield "\nCreate the first admin with this one-time link:"
        yield f"  {settings.PUBLIC_URL}/setup/{first_admin.new_setup_token()}"
