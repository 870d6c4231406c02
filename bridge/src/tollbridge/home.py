"""The bridge's own folder: settings, trusted folders and chats, readable by their owner alone."""

import hashlib
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tollbridge.config import Config, load_config
from tollbridge.errors import BridgeError


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files only their owner can read."""
    return os.open(path, flags, 0o600)


def _folder_key(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls) -> "Home":
        path = os.environ.get("TOLLBRIDGE_HOME") or platformdirs.user_data_dir("tollbridge", appauthor=False)
        return cls(Path(path).expanduser().resolve())

    @property
    def config_path(self) -> Path:
        return self.path / "config.toml"

    def config(self) -> Config:
        return load_config(self.config_path)

    def install_id(self) -> str:
        """A random id that tells installations apart and says nothing about the machine."""
        path = self._subfolder() / "install-id"
        if not path.exists() or not path.stat().st_size:
            self._write(path, str(uuid.uuid4()).encode())
        try:
            return str(uuid.UUID(path.read_text(encoding="ascii").strip()))
        except ValueError:
            raise BridgeError(f"{path} does not hold a UUID. Delete it to get a new one.") from None

    def chats_of(self, folder: Path) -> Path:
        return self._subfolder("chats", _folder_key(folder))

    # One marker file for each folder, so that two bridges never rewrite the same list.
    def trusts(self, folder: Path) -> bool:
        return (self.path / "trusted" / _folder_key(folder)).exists()

    def trust(self, folder: Path) -> None:
        self._write(self._subfolder("trusted") / _folder_key(folder), os.fsencode(folder))

    def revoke_trust(self, folder: Path) -> None:
        (self.path / "trusted" / _folder_key(folder)).unlink(missing_ok=True)

    def _subfolder(self, *names: str) -> Path:
        for depth in range(len(names) + 1):
            folder = self.path.joinpath(*names[:depth])
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    @staticmethod
    def _write(path: Path, content: bytes) -> None:
        with open(path, "wb", opener=private_opener) as file:
            file.write(content)
