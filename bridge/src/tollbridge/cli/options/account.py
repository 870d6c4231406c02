from tollbridge.cli.options import AddCommand


def add_commands(add: AddCommand) -> None:
    add("models", "account:models", "list the models in your plan")
    add("usage", "account:usage", "show your credits")
    add("whoami", "account:whoami", "show whose key is in use")
