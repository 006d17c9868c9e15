"""What a word is as it is written: its form, its case and its language."""
