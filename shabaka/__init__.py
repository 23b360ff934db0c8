"""Joint segmentation and parsing of raw Arabic."""
