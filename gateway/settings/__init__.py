"""Settings come from the environment, and none is required. docs/gateway.md lists them."""

from gateway.settings.oauth import *  # noqa: F403
from gateway.settings.services import *  # noqa: F403
from gateway.settings.sign_in import *  # noqa: F403
from gateway.settings.site import *  # noqa: F403
from gateway.settings.web import *  # noqa: F403

INSTALLED_APPS.append("gateway.operations")  # noqa: F405
MIDDLEWARE.insert(0, "gateway.operations.middleware.OperationsMiddleware")  # noqa: F405
