"""WordNet: the compiled index, look-up of words and multiwords, and the `Synset` value."""
