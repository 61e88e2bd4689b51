"""How well text holds together: within sentences, between them, and as one score."""
