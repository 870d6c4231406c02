from tollbridge.cli.options import AddCommand


def add_commands(add: AddCommand) -> None:
    acp = add(
        "acp", "acp:acp", "serve an editor over the Agent Client Protocol, on standard input and output"
    )
    # Editors sign in by running the agent's own command line, with more arguments, in a terminal.
    acp.add_argument("--login", action="store_true", help="run `tollbridge login` instead")
