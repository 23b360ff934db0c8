"""Which tag sets and features help a dependency parser."""
