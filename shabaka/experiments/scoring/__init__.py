"""A system against a gold standard, in any two formats."""
