"""Running something of a test's own before each kernel on the host."""

from contextlib import contextmanager

from pysetops._kernels import HOST


@contextmanager
def before_each_kernel(action):
    """Calls action(name of the kernel), for calls on NumPy arrays."""
    kernels = HOST.kernels

    class Intercepted:
        def __getattr__(self, name):
            def call(*arguments, **options):
                action(name)
                return getattr(kernels, name)(*arguments, **options)

            return call

    HOST.kernels = Intercepted()
    try:
        yield
    finally:
        HOST.kernels = kernels
