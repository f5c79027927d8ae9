import pytest

from kernelhouse.kernels.cg import cuda


@pytest.fixture(scope="session")
def gpu():
    """The GPU of this machine, as planning sees it. A test that asks for it is skipped without one."""
    if reason := cuda.unavailable():
        pytest.skip(f"needs a GPU: {reason}")
    from kernelhouse.kernels.cg.cuda.device import current_gpu

    return current_gpu()
