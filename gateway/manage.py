"""The `tollbridge-gateway` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    # Not setdefault: another project's settings may be named in this shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "gateway.settings"
    try:
        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
