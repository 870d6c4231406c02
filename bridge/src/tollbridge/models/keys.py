"""A person's own keys. The environment wins over what `login --provider` stored."""

import contextlib
from dataclasses import dataclass

from tollbridge.account.choice import KEY_VARIABLE, from_environment
from tollbridge.account.secrets import KeychainError, Secret, secret_names
from tollbridge.config import Config
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.models.providers import Provider, presets
from tollbridge.network import TokenSource, fixed_token

PREFIX = "provider "


@dataclass(frozen=True, repr=False)
class OwnKeys:
    variables: frozenset[str]  # to keep from commands
    values: frozenset[str]  # to mask


async def own_keys(config: Config, home: Home) -> OwnKeys:
    """Every key that the bridge could use, whichever model is chosen."""
    named = [table.api_key_env for table in config.providers.values()]
    named += (preset.api_key_env for preset in presets().values())
    variables = frozenset(filter(None, [KEY_VARIABLE, *named]))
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


def key_source(provider: Provider, home: Home) -> str | None:
    """Where the key would come from, found without opening the keychain."""
    if provider.api_key_env and from_environment(provider.api_key_env):
        return provider.api_key_env
    return "login" if provider.origin in stored_origins(home, provider.name) else None


async def provider_token(provider: Provider, home: Home) -> TokenSource | None:
    name, variable = provider.name, provider.api_key_env
    if variable and (key := from_environment(variable)):
        return fixed_token(key, variable)
    if stored := await stored_key(home, name, provider.origin).read():
        return fixed_token(stored, f"The stored key for {name}")
    if not provider.needs_key:
        return None
    problem = f"{variable} is not set. Set it, or run `tollbridge login --provider {name}`."
    if others := [origin for origin in stored_origins(home, name) if origin != provider.origin]:
        problem += f" The key stored for {others[0]} is never sent to {provider.origin}."
    raise BridgeError(problem)
