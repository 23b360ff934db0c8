"""Conversions among UD, CATiB and PATB-shaped brackets."""
