"""One module or package for each statistic: its schema, counting kernel, merge and look-up."""
