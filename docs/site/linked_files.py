"""A MkDocs hook. Pages link to the checkout's examples and configs, so the site gets copies."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

FOLDERS = "examples", "configs"
ROOT = Path(__file__).parents[2]


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in (path for folder in FOLDERS for path in (ROOT / folder).glob("*.*")):
        name = path.relative_to(ROOT).as_posix()
        files.append(File(name, str(ROOT), config.site_dir, use_directory_urls=False))


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(rf"\.\./({'|'.join(FOLDERS)})/", r"\1/", markdown)
