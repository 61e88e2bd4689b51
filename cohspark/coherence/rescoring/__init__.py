"""Choosing among a recogniser's hypotheses."""
