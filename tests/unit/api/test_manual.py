"""The manual's examples, reference and links."""

import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from mixclimb.api.load import load_resources
from mixclimb.api.reference import json_schema, reference_page
from tests.support.tools import ROOT

EXAMPLES = sorted((ROOT / "docs" / "examples").glob("*.yaml"))


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_every_example_is_valid_here_and_to_an_editor(file):
    assert load_resources(file)
    for document in YAML(typ="safe").load_all(file):
        jsonschema.validate(document, json_schema())


def test_the_reference_matches_the_models():
    assert (ROOT / "docs" / "fields.md").read_text() == reference_page(), "run `make crds`"


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        return {
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", page.read_text())
        }

    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
