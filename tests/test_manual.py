"""The examples in the manual and the scripts that users copy all run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name
    )


@pytest.fixture
def run(tmp_path):
    """Runs a program in a folder that has the samples, and gives what it printed."""
    shutil.copytree(ROOT / "images", tmp_path / "images")
    shutil.copytree(ROOT / "spectra", tmp_path / "spectra")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def invoke(*arguments):
        done = subprocess.run(
            arguments, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return invoke


@pages_with("python")
def test_python_examples(run, page):
    run(sys.executable, "-c", "\n".join(blocks(page, "python")))


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pages_with("sh")
def test_shell_examples(run, page):
    assert run("sh", "-ec", "\n".join(blocks(page, "sh")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("denoise_image.py images/astronaut-noisy.png out.png", "Error left"),
        ("denoise_signals.py", "Mean squared error"),
        ("denoise_signals.py spectra clean", "sample-01.csv: denoised counts"),
        ("compare_methods.py", "universal"),
    ],
)
def test_scripts(run, line, printed):
    script, *arguments = line.split()
    assert printed in run(sys.executable, ROOT / "scripts" / script, *arguments)
