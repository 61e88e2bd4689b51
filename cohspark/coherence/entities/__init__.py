"""Mentions, their roles and their coreference, and the entity grid and graph that they make."""
