"""One file for each asset, in the order that `pipeline/sequence.py` gives."""
