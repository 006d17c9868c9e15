"""Synset embeddings for the output layer."""
