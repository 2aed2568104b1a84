"""Every example of settings in the documentation is one that loads."""

import re
from pathlib import Path

import pytest

from shared.settings.load import load_settings

ROOT = Path(__file__).parents[3]
EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    for number, block in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL))
]


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("example", EXAMPLES)
def test_it_loads(tmp_path, example):
    (tmp_path / "example.toml").write_text(example)
    load_settings(tmp_path / "example.toml", {})
