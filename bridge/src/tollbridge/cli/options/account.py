from tollbridge.cli.options import AddCommand

URL_HELP = "the gateway (default: TOLLBRIDGE_URL, else that of the last login)"


def add_commands(add: AddCommand) -> None:
    login = add("login", "login:login", "sign in to a gateway")
    login.add_argument("url", metavar="URL", nargs="?", help=URL_HELP)
    way = login.add_mutually_exclusive_group()
    way.add_argument("--device", action="store_true", help="use a code, in a browser on any device")
    way.add_argument(
        "--api-key", action="store_true", help="read a key from a hidden prompt or standard input"
    )

    logout = add("logout", "login:logout", "revoke the sign-in and remove it from this machine")
    logout.add_argument("url", metavar="URL", nargs="?", help=URL_HELP)

    add("models", "account:models", "list the models in your plan")
    add("usage", "account:usage", "show your credits")
    add("whoami", "account:whoami", "show who is signed in")
