"""Results as the objects of other libraries, each imported only when it is asked for."""
