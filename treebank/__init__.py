"""Sentence, token and tree types, tag sets and file formats."""
