"""Learned models as plain data: fitted with scikit-learn, stored as JSON, and evaluated without it."""
