import os
from importlib.util import find_spec

import pytest
import spacy
from helpers import SAMPLE, SHARED
from hypothesis import HealthCheck, settings

import spacy_wsd

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skips where something optional is missing, except in CI, which must have it all."""

    def check(is_there, reason):
        if not is_there:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def base(require):
    require(find_spec("zh_core_web_sm"), "needs: python -m spacy download zh_core_web_sm")
    return "zh_core_web_sm"


@pytest.fixture(scope="session")
def vectors_base(require):
    require(find_spec("zh_core_web_md"), "needs: python -m spacy download zh_core_web_md")
    return "zh_core_web_md"


@pytest.fixture(scope="session")
def torch_installed(require):
    require(find_spec("torch") and find_spec("transformers"), 'needs: pip install ".[transformer]"')


@pytest.fixture(scope="session")
def data(require):
    require(SHARED.is_dir(), "needs the public corpora in the folder that WSD_DATA names")
    return SHARED


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "fast"
    spacy_wsd.train(SAMPLE, path, inventory=SAMPLE.with_name("sample_inventory.csv"))
    return path


@pytest.fixture(scope="session")
def nlp(model_dir):
    return spacy.load(model_dir)


@pytest.fixture(scope="session")
def tagged_nlp(base):
    return spacy_wsd.train(SAMPLE, base=base)
