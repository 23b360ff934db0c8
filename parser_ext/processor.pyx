"""What this processor can run. setup.py defines the test, from its table of builds."""

from libcpp.string cimport string

cdef extern from *:
    const string RUNNABLE


def runnable_builds():
    return RUNNABLE.decode("ascii").split()
