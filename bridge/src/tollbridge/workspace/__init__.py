"""The folder the agent works in: its files and the processes started there."""
