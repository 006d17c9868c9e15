"""The `ewiser` command."""
