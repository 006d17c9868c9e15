"""LMMS and S-LMMS, with the sparse coding that the second needs."""
