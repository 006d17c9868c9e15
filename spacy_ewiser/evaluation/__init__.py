"""Scoring a pipeline on the evaluation framework's corpora."""
