"""Files in, files out: inputs of any size, a batch at a time, in order and resumably."""
