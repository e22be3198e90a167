"""The Parquet dataset, and the manual's recipes as they stand."""
import shutil
import subprocess
import sys

import duckdb
import kerf
import pytest
from conftest import DATA, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::kerf.ReportWarning")
RUNS = DATA / "runs"


def recipe(name, *arguments):
    return subprocess.check_output([sys.executable, ROOT / "docs" / "examples" / name, *arguments], text=True).splitlines()


def rows(dataset, table, columns="*"):
    return duckdb.execute(f"select {columns} from read_parquet(?) order by all", [f"{dataset}/{table}/*.parquet"]).fetchall()


def test_rows_carry_their_report_and_a_report_counts_once(tmp_path):
    path = DATA / "frozen" / "waits.kerf"
    shutil.copy(path, tmp_path / "copy.kerf")
    first, second = kerf.write_dataset([tmp_path / "copy.kerf", path], tmp_path / "data", tables=["reports", "kernel_events"])
    report = kerf.open(path)
    about = report.table("reports")[0]
    assert first == second and about.host and report.tags
    labels = "report, host, strftime(date AT TIME ZONE 'UTC', '%Y-%m-%dT%H:%M:%SZ'), tags"
    assert rows(tmp_path / "data", "kernel_events", labels) == [(str(path), about.host, about.date, report.tags)] * about.kernel_launches


def test_an_unusable_file_is_named_after_the_rest_are_written(tmp_path):
    (tmp_path / "bad.kerf").write_text("no report")
    with pytest.raises(kerf.Error, match=r"(?s)1 reports were written.*bad\.kerf"):
        kerf.write_dataset([tmp_path / "bad.kerf", DATA / "kernels-before.kerf"], tmp_path / "data")
    assert len(rows(tmp_path / "data", "kernels", "name")) == 11


def test_the_nightly_recipe_finds_the_run_and_the_kernel(tmp_path, trace):
    for night in range(1, 10):
        slow, blip = 120 if night >= 6 else 100, 90 if night == 4 else 50
        kerf.write_dataset(trace(f"night-{night}.json", [("gemm", slow), ("norm", blip), ("tiny", 3 + night / 100)] * 4), tmp_path / "data")
    (line,) = recipe("nightly.py", tmp_path / "data")
    assert line.startswith("gemm: 100.0 to 120.0 us") and "night-6.json" in line


def test_the_nightly_recipe_is_silent_on_real_runs_of_one_build(tmp_path):
    assert len(kerf.write_dataset(RUNS / "kernels", tmp_path)) == 10
    assert recipe("nightly.py", tmp_path) == []


def test_two_dask_workers_give_the_single_process_result(tmp_path):
    assert len(recipe("fleet.py", RUNS / "gpt", tmp_path / "spread")) == 10
    kerf.write_dataset(RUNS / "gpt", tmp_path / "single")
    for table in (tmp_path / "single").iterdir():
        columns = "* replace (date::VARCHAR as date)"
        assert rows(tmp_path / "spread", table.name, columns) == rows(tmp_path / "single", table.name, columns)
