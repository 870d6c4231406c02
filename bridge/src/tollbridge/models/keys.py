"""A person's own keys. The environment wins over what `login --provider` stored."""

import contextlib
import re
from dataclasses import dataclass

from tollbridge.account.choice import KEY_VARIABLE, from_environment
from tollbridge.account.secrets import KeychainError, Secret, secret_names
from tollbridge.config import Config
from tollbridge.errors import BridgeError, RequestError
from tollbridge.home import Home
from tollbridge.models.providers import Provider, find_provider, presets
from tollbridge.models.served import served_models
from tollbridge.network import TokenSource, fixed_token

PREFIX = "provider "
WRONG_KEY = re.compile(r"(?i)api key not valid|incorrect api key")  # Gemini and xAI say so under 400
LIMITED_KEY = re.compile(r"(?i)scope|permission")  # good for calls, though not for the list of models


@dataclass(frozen=True, repr=False)
class OwnKeys:
    variables: frozenset[str]  # to keep from commands
    values: frozenset[str]  # to mask


async def own_keys(config: Config, home: Home) -> OwnKeys:
    """Every key that the bridge could use, whichever model is chosen."""
    providers = [*presets().values(), *(find_provider(name, config) for name in config.providers)]
    variables = frozenset([KEY_VARIABLE, *(name for one in providers for name in one.key_variables)])
    values: list[str | None] = [*map(from_environment, variables)]
    for name in secret_names(home):
        if name.startswith(PREFIX):
            with contextlib.suppress(KeychainError):  # one locked key must not stop work with another
                values.append(await Secret(home, name).read())
    return OwnKeys(variables, frozenset(filter(None, values)))


def stored_key(home: Home, name: str, origin: str) -> Secret:
    """Kept under the origin too, so that a changed address cannot find it."""
    return Secret(home, f"{PREFIX}{name} {origin}")


def stored_origins(home: Home, name: str) -> list[str]:
    stored = (secret.rpartition(" ") for secret in secret_names(home))
    return [origin for owner, _, origin in stored if owner == PREFIX + name]


async def save_key(provider: Provider, key: str, home: Home) -> str | None:
    """Tried first, so that a mistyped key never replaces one that works. Returns why it could not be."""
    doubt = None
    try:
        await served_models(provider, fixed_token(key, "The API key"))
    except RequestError as error:
        is_wrong = error.code == "invalid_key" or WRONG_KEY.search(str(error))
        if is_wrong and not LIMITED_KEY.search(str(error)):
            raise BridgeError(f"The key was refused, and is not stored. {error}") from error
        doubt = str(error)
    await stored_key(home, provider.name, provider.origin).write(key)
    return doubt


async def forget_keys(home: Home, name: str) -> bool:
    """Also those for addresses that the provider no longer has. Returns whether there were any."""
    origins = stored_origins(home, name)
    for origin in origins:
        await stored_key(home, name, origin).delete()
    return bool(origins)


def variable_in_use(provider: Provider) -> str | None:
    return next(filter(from_environment, provider.key_variables), None)


def key_source(provider: Provider, home: Home) -> str | None:
    """Where the key would come from, found without opening the keychain."""
    if variable := variable_in_use(provider):
        return variable
    return "login" if provider.origin in stored_origins(home, provider.name) else None


async def provider_token(provider: Provider, home: Home) -> TokenSource | None:
    name = provider.name
    if variable := variable_in_use(provider):
        return fixed_token(from_environment(variable), variable)
    if stored := await stored_key(home, name, provider.origin).read():
        return fixed_token(stored, f"The stored key for {name}")
    if not provider.needs_key:
        return None
    problem = f"{provider.api_key_env} is not set. Set it, or run `tollbridge login --provider {name}`."
    if others := [origin for origin in stored_origins(home, name) if origin != provider.origin]:
        problem += f" The key stored for {others[0]} is never sent to {provider.origin}."
    raise BridgeError(problem)
