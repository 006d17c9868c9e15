"""Our recipe and its trainer: fetch, convert, encode, fit and export."""
