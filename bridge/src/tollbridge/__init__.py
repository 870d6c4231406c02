"""The Tollbridge coding agent."""

from importlib.metadata import version

__version__ = version("tollbridge")
