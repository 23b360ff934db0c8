def runnable_builds() -> list[str]:
    """The vector builds that were compiled and that this processor runs, narrowest first."""
