"""Trigram counts and the interpolated modified Kneser-Ney model."""
