"""Other languages' words for WordNet's synsets."""
