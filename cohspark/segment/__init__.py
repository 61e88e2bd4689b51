"""Topic segmentation: one module for each method, and one result type.

Arrays in this package have an entry for each sentence of a batch, which stands for the gap *before* that sentence.
"""
