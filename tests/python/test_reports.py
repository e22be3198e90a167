"""The package gives what the tools give."""
import csv
import gc
import io
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import kerf
import polars
import pyarrow
import pytest
from conftest import DATA, tool

pytestmark = pytest.mark.filterwarnings("ignore::kerf.ReportWarning")
GPT, KERNELS = DATA / "gpt-before.kerf", DATA / "kernels-before.kerf"
SUFFIX = "_events"


def same_value(value, text):
    if value is None or isinstance(value, (bool, str)):
        spelt = "" if value is None else json.dumps(value) if isinstance(value, bool) else value
        return text in (spelt, "'" + spelt)  # CSV guards what a spreadsheet would take for a formula
    return int(text) == value if isinstance(value, int) else float(text) == float(f"{value:.12g}")


def assert_equals_csv(table, rows):
    arrow = pyarrow.table(table)
    arrow.validate(full=True)
    assert len(table) == len(rows), table.name
    for column in table.columns:
        wrong = [(ours, row[column]) for ours, row in zip(arrow[column].to_pylist(), rows) if not same_value(ours, row[column])]
        assert not wrong, (table.name, column)
    assert [dict(row) for row, _ in zip(table, range(20))] == arrow.slice(0, 20).to_pylist()


@pytest.mark.parametrize("path", [GPT, KERNELS, DATA / "frozen" / "killed.kerf"])
def test_every_table_equals_the_tools_csv(path, tmp_path):
    report = kerf.open(path)
    tool("kerf-convert", path, "-o", tmp_path / "events.csv")
    events = list(csv.DictReader(io.StringIO((tmp_path / "events.csv").read_text())))
    for name in report.table_names:
        table = report.table(name)
        if name.endswith(SUFFIX):
            kinds = ("range", "mark", "operator") if name == "range_events" else (name.removesuffix(SUFFIX),)
            assert_equals_csv(table, [row for row in events if row["kind"] in kinds])
        else:
            reader = csv.DictReader(io.StringIO(tool("kerf-analyze", path, "--table", name)))
            assert table.columns == reader.fieldnames
            assert_equals_csv(table, list(reader))


def test_every_table_of_a_diff_equals_the_tools_csv():
    comparison = kerf.diff(GPT, DATA / "gpt-after.kerf")
    assert comparison.verdict == "faster"
    assert comparison.render("json") == tool("kerf-diff", GPT, DATA / "gpt-after.kerf", "--format", "json")
    for name in comparison.table_names:
        text = tool("kerf-diff", GPT, DATA / "gpt-after.kerf", "--table", name)
        assert_equals_csv(comparison.table(name), list(csv.DictReader(io.StringIO(text))))


def test_filters_findings_and_predictions_are_the_tools():
    def tools(*options):
        return json.loads(tool("kerf-analyze", GPT, "--format", "json", *options))["reports"][0]

    whole = tools("--what-if", "graph")
    report = kerf.open(GPT)
    assert (report.findings, report.steps, report.what_if("graph")) == (whole["findings"], whole["steps"], whole["what_if"])
    assert report.findings[0].rule == whole["findings"][0]["rule"]
    assert str(report) == tool("kerf-analyze", GPT)
    narrowed = kerf.open(GPT, range="backward", start="1.9s", end="2.1s", device=0, kernel="elementwise")
    assert json.loads(narrowed.render("json"))["reports"][0] == tools(
        "--range=backward", "--from=1.9s", "--to=2.1s", "--device=0", "--kernel=elementwise")
    assert 0 < len(narrowed.table("kernel_events")) < len(report.table("kernel_events"))


def test_the_libraries_read_a_table_that_has_outlived_its_report():
    events = kerf.open(GPT).table("kernel_events")
    gc.collect()
    total = sum(row.duration_ns for row in events)
    assert events.to_pandas().duration_ns.sum() == polars.DataFrame(events)["duration_ns"].sum() == total
    assert duckdb.sql("select sum(duration_ns) from events").fetchone() == (total,)
    column = pyarrow.table(events)["duration_ns"]
    del events
    gc.collect()
    assert sum(column.to_pylist()) == total


def test_nothing_else_is_needed():
    script = ("import sys; sys.modules.update(dict.fromkeys(['pyarrow', 'polars', 'duckdb'])); import kerf\n"
              "table = kerf.open(sys.argv[1]).table('kernels'); print(len(table.to_pandas()), table[-1].launches)")
    assert subprocess.check_output([sys.executable, "-c", script, KERNELS]).split() == [b"11", b"40"]


def test_several_runs_a_gate_and_opened_reports():
    runs = sorted((DATA / "runs" / "kernels").iterdir())
    assert kerf.diff(runs[:3], [kerf.open(path) for path in runs[3:6]]).verdict == "same"
    slower = kerf.diff(kerf.open(DATA / "kernels-after.kerf"), KERNELS, fail_on_regression=5, kernel="transpose")
    assert (slower.gate.outcome, [kernel.verdict for kernel in slower.kernels]) == ("failed", ["slower"])


def test_threads_share_one_report_and_it_pickles():
    report = kerf.open(GPT, skip_warmup=True)
    with ThreadPoolExecutor(4) as pool:
        texts = set(pool.map(lambda _: report.render("json"), range(8)))
    assert texts == {pickle.loads(pickle.dumps(report)).render("json")}


@pytest.mark.parametrize(("action", "kind", "message"), [
    (lambda: kerf.open("missing.kerf"), kerf.Error, "missing.kerf"),
    (lambda: kerf.open(__file__), kerf.Error, "test_reports.py"),
    (lambda: kerf.open([]), kerf.Error, "name a report"),
    (lambda: kerf.open(GPT, kernel="("), kerf.Error, "kernel"),
    (lambda: kerf.open(GPT, start=1.5), TypeError, "start takes str"),
    (lambda: kerf.open(GPT, rank=-1), ValueError, "rank"),
    (lambda: kerf.open(KERNELS).table("kernel"), kerf.Error, "There are: kernels"),
    (lambda: kerf.open(KERNELS).what_if("magic"), kerf.Error, "magic"),
    (lambda: kerf.open(KERNELS).render("html", brief=True), ValueError, "format"),
    (lambda: kerf.diff([], KERNELS), kerf.Error, "each side"),
    (lambda: kerf.diff(kerf.open(KERNELS, kernel="a"), kerf.open(KERNELS)), ValueError, "same filters"),
    (lambda: kerf.diff(KERNELS, KERNELS, margin=-1), ValueError, "margin"),
    (lambda: kerf.compare(1, 2), TypeError, "two functions"),
])
def test_bad_input_is_named(action, kind, message):
    with pytest.raises(kind, match=message):
        action()


def test_an_incomplete_report_warns():
    with pytest.warns(kerf.ReportWarning, match="killed.kerf"):
        kerf.open(DATA / "frozen" / "killed.kerf")


def test_names_stay_text_in_a_notebook(trace):
    name = '"><script>alert(1)</script>'
    path = trace("hostile.json", [(name, 5)] * 3)
    report = kerf.open(path)
    assert report.table("kernel_events")[0].name == name
    for shown in (report, report.table("kernel_events"), kerf.diff(path, path)):
        assert "<script" not in shown._repr_html_()
        assert "script&" in shown._repr_html_()
