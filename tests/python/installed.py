"""Uses an installed wheel as a new user would, in the current folder. Usage: installed.py TESTDATA"""
import json
import subprocess
import sys
from pathlib import Path

import kerf

before, after = (Path(sys.argv[1], f"kernels-{side}.kerf") for side in ("before", "after"))
assert Path(kerf.__file__).is_relative_to(sys.prefix)
report = kerf.open(before)
assert len(report.table("kernels")) == 11 and report.findings
assert kerf.diff(before, after).verdict == "faster"
assert subprocess.check_output(["kerf-analyze", before], encoding="utf-8") == str(report)
assert json.loads(subprocess.check_output(["kerf-diff", "--format=json", before, after]))["verdict"] == "faster"
subprocess.run(["kerf-convert", "-qf", before, "-o", "report.sqlite"], check=True)
subprocess.run(["kerf-view", "--screenshot", "view.png", before], check=True)
assert Path("view.png").stat().st_size > 20_000
if sys.platform != "win32":
    assert kerf.__version__ in subprocess.check_output(["kerf-capture", "--version"], text=True)
if (Path(kerf.__file__).parent / "share" / "kerf" / "viewer.html").exists():
    assert 'id="start"' in report.view().page
