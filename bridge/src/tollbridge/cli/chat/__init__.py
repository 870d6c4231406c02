"""Bare `tollbridge`: the chat in the terminal."""
