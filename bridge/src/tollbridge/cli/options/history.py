import argparse

from tollbridge.cli.options import AddCommand


def add_commands(add: AddCommand) -> None:
    chats = add("chats", "history:list_chats", "list, search and manage this folder's chats")
    chats.set_defaults(words=[], archived=False, json=False)
    actions = chats.add_subparsers(title="actions", metavar="ACTION")

    def action(name: str, handler: str, purpose: str, *, of_one: bool = True) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=purpose, description=purpose)
        parser.set_defaults(handler=f"history:{handler}")
        if of_one:
            parser.add_argument("chat", metavar="ID", help="a chat's id, or the start of it")
        return parser

    listing = action("list", "list_chats", "list the chats, newest first (the default)", of_one=False)
    search = action("search", "list_chats", "list the chats that contain all these words", of_one=False)
    search.add_argument("words", metavar="WORD", nargs="+")
    for parser in (listing, search):
        parser.add_argument("--archived", action="store_true", help="look in the archive instead")
        parser.add_argument("--json", action="store_true", help="print one JSON object for each chat")
    action("show", "show", "print a chat")
    action("rename", "rename", "give a chat a title").add_argument("title", metavar="TITLE", nargs="+")
    action("archive", "archive", "hide a chat from the list").set_defaults(archived=True)
    action("unarchive", "archive", "bring a chat back to the list").set_defaults(archived=False)
    for parser in (
        action("delete", "delete", "delete a chat and its checkpoints"),
        action("clear", "clear", "delete all of this folder's chats and their checkpoints", of_one=False),
    ):
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    undo = add("undo", "undo:undo", "take back the last turn's changes to files, keeping your own")
    undo.add_argument("--preview", action="store_true", help="list what would change, and change nothing")
    undo.add_argument("--diff", action="store_true", help="a preview that shows the lines too")
    undo.add_argument("--redo", action="store_true", help="take back the last undo")
