"""Coherence within a sentence, after Eneva, Hoberman and Lita (2001)."""
