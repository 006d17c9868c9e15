"""Readers of sense-labelled corpora. Each gives running text, with labels on its characters."""
