"""Advice and evaluation for whole tables, which the command and the DataFrame API share."""
