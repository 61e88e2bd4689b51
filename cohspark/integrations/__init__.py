"""Adapters for other libraries. Each imports its library, so import only the one you need."""
