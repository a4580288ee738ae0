import re

import pytest

from conftest import ROOT
from glass_detector.settings import DetectorSettings, MapperSettings

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "weights" / "README.md"]


def settings_table(kind):
    rows = []
    for name, field in kind.model_fields.items():
        default = "" if field.default in ("", ()) else f"`{str(field.default).lower()}`"
        rows.append(f"| `{name}` | {default} | {field.description} |")
    return "\n".join(rows)


@pytest.mark.parametrize("kind", [DetectorSettings, MapperSettings])
def test_the_reference_lists_every_setting(kind):
    table = settings_table(kind)
    assert table in (ROOT / "docs" / "reference.md").read_text(), f"paste this in:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
