"""Sentence co-occurrence of content words, and the measures of association that follow from it."""
