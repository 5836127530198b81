"""What `pip install` gives, away from the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.support.tools import ROOT


def test_the_wheel_holds_every_file_and_starts_the_demo(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(site := tmp_path / "site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        str(path.relative_to(source))
        for source in (ROOT / "engine", ROOT / "operator")
        for path in source.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }

    program = (
        "import pathlib, mixclimb.cli.demo as demo, mixclimb.cli.main as main;"
        "print(demo.__file__); demo.write_demo(pathlib.Path('demo')); main.main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, "plan", "demo/round.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(site))
    assert "proxy runs" in result.stdout
