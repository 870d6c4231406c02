"""The command line's subcommands and options, by subject. These modules import nothing heavy."""

from argparse import ArgumentParser
from collections.abc import Callable

# Takes a subcommand's name, its handler as MODULE:FUNCTION under `cli`, and its purpose.
AddCommand = Callable[[str, str, str], ArgumentParser]
