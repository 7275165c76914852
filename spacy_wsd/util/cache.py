"""The folder for what may be deleted at any time."""

import os
from pathlib import Path

FOLDER_VARIABLE = "SPACY_WSD_CACHE"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("spacy_wsd"))
