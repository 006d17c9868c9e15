"""The experiments and tables of the EWISER paper and of Berend's."""
