import pytest
from searchable_homes import prepare_measured, prepare_model_kernels, prepare_searchable


@pytest.fixture(scope="session")
def searchable(shared_home):
    return shared_home(prepare_searchable)


@pytest.fixture(scope="session")
def model_kernels(shared_home):
    return shared_home(prepare_model_kernels)


@pytest.fixture(scope="session")
def measured(shared_home):
    return shared_home(prepare_measured)
