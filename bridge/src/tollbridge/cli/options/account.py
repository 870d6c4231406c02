from tollbridge.cli.options import AddCommand

URL_HELP = "the gateway (default: TOLLBRIDGE_URL, else that of the last login)"


def add_commands(add: AddCommand) -> None:
    login = add("login", "login:login", "sign in to a gateway, or store a provider's key")
    login.add_argument("url", metavar="URL", nargs="?", help=URL_HELP)
    way = login.add_mutually_exclusive_group()
    way.add_argument("--device", action="store_true", help="use a code, in a browser on any device")
    way.add_argument(
        "--api-key", action="store_true", help="read a key from a hidden prompt or standard input"
    )

    way.add_argument(
        "--provider", metavar="NAME", help="store your own key for a provider, read the same way"
    )

    logout = add("logout", "login:logout", "revoke the sign-in and remove it from this machine")
    logout.add_argument("url", metavar="URL", nargs="?", help=URL_HELP)

    logout.add_argument("--provider", metavar="NAME", help="remove the key stored for a provider")

    models = add("models", "account:models", "list the models of your plan and your own keys")
    which = models.add_mutually_exclusive_group()
    which.add_argument("--provider", metavar="NAME", help="ask this provider alone")
    which.add_argument("--providers", action="store_true", help="list the providers instead, asking none")
    add("usage", "account:usage", "show your credits")
    add("whoami", "account:whoami", "show who is signed in")
