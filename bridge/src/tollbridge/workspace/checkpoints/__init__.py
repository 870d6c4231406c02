"""Snapshots of the workspace around each step, and putting back what the steps changed."""
