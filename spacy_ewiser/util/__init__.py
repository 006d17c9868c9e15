"""Errors, files, arrays and scores: what knows nothing of words."""
