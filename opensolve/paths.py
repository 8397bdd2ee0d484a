"""Where the code and the data are."""

import os
import sys
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
# A wheel keeps the apps and templates inside this package; a checkout has them beside it.
APPS = PACKAGE / "_apps" if (PACKAGE / "_apps").is_dir() else PACKAGE.parent


def expose_apps() -> None:
    """Put our apps ahead of other projects' packages with the same names."""
    if sys.path[:1] != [str(APPS)]:
        sys.path.insert(0, str(APPS))


def data_folder() -> Path:
    return Path(os.environ.get("OPENSOLVE_HOME") or platformdirs.user_data_dir("opensolve")).expanduser().resolve()


def models_folder() -> Path:
    default = platformdirs.user_cache_path("opensolve") / "models"
    return Path(os.environ.get("OPENSOLVE_MODELS") or default).expanduser().resolve()
