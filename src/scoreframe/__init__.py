"""Exact, fast classifier metrics, computed where the predictions already are."""
