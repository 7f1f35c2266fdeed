import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_parameter_page_is_what_its_script_prints():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/parameter_table.py"], text=True)
    assert (ROOT / "docs/parameters.md").read_text() == printed


def test_links_in_the_manual_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_source_files_that_the_manual_names_exist():
    sources = [
        str(path)
        for folder in ("camplan_ros", "test", "benchmarks", "scripts", "examples")
        for path in (ROOT / folder).rglob("*.py")
    ]
    names = {
        name for page in ROOT.glob("docs/*.md") for name in re.findall(r"`([a-z_/]+\.py)`", page.read_text())
    }
    assert [name for name in names if not any(source.endswith(f"/{name}") for source in sources)] == []
