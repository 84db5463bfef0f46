import pytest
from surfaces import Engine


@pytest.fixture(params=["polars", "sql"])
def reader(request):
    """The two ways to evaluate a summary: Python, and the macro."""
    return Engine(request.param)
