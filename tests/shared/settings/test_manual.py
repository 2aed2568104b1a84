"""docs/settings.md against the schema."""

import json
import re
from functools import reduce
from pathlib import Path

from shared.settings.forms import setting_names
from shared.settings.load import load_settings
from shared.settings.schema import Settings, Target

PAGE = (Path(__file__).parents[3] / "docs/settings.md").read_text()


def default_of(name):
    if name.startswith("targets.NAME."):
        return getattr(Target(name="a", repository="required"), name.rpartition(".")[2])
    return reduce(getattr, name.split("."), Settings())


def test_every_setting_is_listed_with_its_true_default():
    rows = dict(re.findall(r"^\| `([a-z][\w.]*)` \|([^|]*)\|", PAGE, re.MULTILINE))
    assert sorted(rows) == sorted(setting_names())
    for name, cell in rows.items():
        if "`" in cell:
            assert json.loads(cell.strip(" `")) == default_of(name), name
        else:
            assert cell.strip() == (default_of(name) or ""), name


def test_the_example_loads(tmp_path):
    (tmp_path / "example.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    settings = load_settings(tmp_path / "example.toml", {})
    assert (settings.target("shop-api").folders, settings.limits.usd_per_day) == (("src/Api",), 10)
