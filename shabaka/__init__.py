"""Joint segmentation and parsing of raw Arabic. Start with `load`."""

import lazy_loader

# The names of the stub are imported when they are used, so that parsing does not wait for the
# modules of training, and the command line can set numpy up first.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
