import pytest

from derail.core.model import ModelSpec
from derail.models.local import weights
from derail.models.providers import connect

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def small_file():
    return weights.locate(SMALL, None, None, "q8_0").fetch()


@pytest.fixture
async def local(small_file):
    """Connects to the small model, or to the file given."""
    opened = []

    def make(path=small_file, **options):
        opened.append(connect(ModelSpec("local", str(path), options)))
        return opened[-1]

    yield make
    for connection in opened:
        await connection.close()
