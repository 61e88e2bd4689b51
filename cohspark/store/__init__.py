"""The statistics folder: its tables, manifest and versions, and the local cache of decoded arrays."""
