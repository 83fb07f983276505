"""Editing, comparing and merging knowledge bases."""
