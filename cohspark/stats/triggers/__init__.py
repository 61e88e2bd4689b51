"""Trigger pairs: words that make other words likelier in the text that follows."""
