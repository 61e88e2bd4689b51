"""Coherence of a document's order of sentences, after Barzilay and Lapata (2008)."""
