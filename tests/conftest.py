import os
import shutil
from importlib.util import find_spec

import flowers
import pytest
import spacy
from helpers import SAMPLE, SAMPLE_INVENTORY, SHARED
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


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["SPACY_WSD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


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
def teacher(torch_installed, require):
    from huggingface_hub import hf_hub_download

    from spacy_wsd.features.hub_encoder import DEFAULT_TEACHER

    try:
        hf_hub_download(DEFAULT_TEACHER, "config.json")
    except OSError:
        require(False, f"needs {DEFAULT_TEACHER} from huggingface.co")
    return DEFAULT_TEACHER


@pytest.fixture(scope="module")
def browser(require):
    from playwright.sync_api import sync_playwright

    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    require(path, "needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="session")
def data(require):
    require(SHARED.is_dir(), "needs the public corpora in the folder that WSD_DATA names")
    return SHARED


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "fast"
    spacy_wsd.train(SAMPLE, path, inventory=SAMPLE_INVENTORY, preset="fast")
    return path


@pytest.fixture(scope="session")
def standard_dir(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "standard"
    spacy_wsd.train(SAMPLE, path, inventory=SAMPLE_INVENTORY)
    return path


@pytest.fixture(scope="session")
def standard(standard_dir):
    return spacy.load(standard_dir)


@pytest.fixture(scope="session")
def nlp(model_dir):
    return spacy.load(model_dir)


@pytest.fixture(scope="session")
def tagged_nlp(base):
    return spacy_wsd.train(SAMPLE, base=base, preset="fast")


@pytest.fixture(scope="session")
def flower_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("count")
    (folder / "senses.csv").write_text(flowers.INVENTORY, "utf-8")
    spacy_wsd.train(
        flowers.TRAINING, folder / "model", inventory=folder / "senses.csv", preset="fast"
    )
    return folder / "model"
