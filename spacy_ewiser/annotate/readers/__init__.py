"""Records from each kind of input. Only XML is ever held whole."""
