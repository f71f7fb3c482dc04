"""Exact search for similar rows."""
