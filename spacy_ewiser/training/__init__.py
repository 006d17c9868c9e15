"""The steps of the spaCy project: fetch, convert, encode, fit and export."""
