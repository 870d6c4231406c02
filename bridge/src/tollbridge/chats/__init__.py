"""A chat is an append-only log of events in the bridge's home."""
