"""The agent loop and its neighbours, shared by every front end."""
