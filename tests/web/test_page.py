"""The viewer in a browser, with real clicks and keys."""
import csv
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BUILD, tool
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

ROOT = Path(__file__).resolve().parents[2]
BEFORE, AFTER = (ROOT / "testdata" / f"kernels-{side}.kerf" for side in ("before", "after"))
HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def trace_of(folder, rank=0, name="gemm"):
    """A synthetic torch.profiler trace with steps, stacks and a collective."""
    events = []
    for step in range(8):
        at = 1000 * step
        host = {"ph": "X", "pid": 10 + rank, "tid": 1}
        events += [{**host, "cat": "user_annotation", "name": f"ProfilerStep#{step}", "ts": at, "dur": 990},
                   {**host, "cat": "python_function", "name": "train.py(7): step", "ts": at + 1, "dur": 900}]
        for i, (kernel, start, length) in enumerate([(name, 30, 300 + 200 * rank), ("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 340 + 200 * rank, 400 - 200 * rank)]):
            ids = {"correlation": 2 * step + i + 1}
            events += [{**host, "cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": at + 10 + 10 * i, "dur": 5, "args": ids},
                       {"ph": "X", "pid": rank, "tid": 7, "cat": "kernel", "name": kernel, "ts": at + start, "dur": length,
                        "args": {**ids, "device": rank, "stream": 7}}]
    folder.mkdir(exist_ok=True)
    path = folder / f"rank{rank}.json"
    path.write_text(json.dumps({"schemaVersion": 1, "distributedInfo": {"rank": rank, "world_size": 2}, "traceEvents": events}))
    return path


def pages(folder):
    trace_of(folder / "job", 0), trace_of(folder / "job", 1)
    return {"summary": [BEFORE], "timeline": [ROOT / "testdata" / "gpt-before.kerf"], "details": ["--kernel", "transpose", BEFORE],
            "source": ["--kernel", "transpose", BEFORE], "compare": ["--baseline", BEFORE, AFTER], "flame": [ROOT / "testdata" / "gpt-operators.kerf"],
            "ranks": [folder / "job"], "info": [BEFORE]}


def figures(texts):
    """Texts with a digit, but for paths, which a page does not carry."""
    return [text for text in texts if re.search(r"\d", text) and "/" not in text]


def test_every_page_has_the_desktops_numbers(browser):
    for page, arguments in pages(browser.folder).items():
        browser.open("--page", page, *arguments)
        native = figures(json.loads(tool("kerf-view-text", "--page", page, *arguments)))
        assert len(native) >= 3
        assert figures(browser.texts()) == native, page


def test_clicks_and_keys_reach_every_page(browser):
    browser.open("--baseline", BEFORE, AFTER)
    for tab, text in {"Timeline": "Show all", "Details": "Speed of light", "Source": "Hottest line", "Flame graph": "stacks",
                      "Compare": "GPU time", "Ranks": "No collectives", "Info": "Compute capability", "Summary": "Kernel time"}.items():
        browser.click(tab)
        assert browser.shows(text), tab
    browser.click("smooth", "double_click")
    assert browser.shows("Speed of light") and browser.shows("smooth")
    browser.keys("2")
    browser.keys("/")
    browser.keys("triad")
    assert browser.shows("40 matches")


def test_a_click_zooms_the_flame_graph(browser):
    browser.open("--page", "flame", ROOT / "testdata" / "frameworks" / "loader.kerf")
    assert browser.shows("update")
    browser.click("GPU time")
    assert not browser.shows("GPU idle ") and browser.shows("loader.<locals>.step")
    browser.click("update")
    assert not browser.shows("ResNet")


def test_the_wheel_zooms_and_an_idle_page_draws_nothing(browser):
    browser.open("--page", "timeline", BEFORE)
    before = browser.texts()
    ActionChains(browser.driver).scroll_from_origin(ScrollOrigin.from_viewport(600, 300), 0, -500).perform()
    browser.settle()
    assert browser.texts() != before
    time.sleep(1.5)  # a tooltip may be due
    frames = browser.script("return kerf.frames")
    time.sleep(2)
    assert browser.script("return kerf.frames") == frames


def test_a_dropped_file_opens(browser):
    browser.open()
    assert browser.shows("drop one")
    browser.script("document.body.insertAdjacentHTML('beforeend', '<input id=dropped type=file>')")
    browser.driver.find_element("id", "dropped").send_keys(str(BEFORE))
    browser.script("""const data = new DataTransfer();
                      data.items.add(dropped.files[0]);
                      canvas.dispatchEvent(new DragEvent('drop', {dataTransfer: data, bubbles: true, cancelable: true}));""")
    browser.wait(lambda: browser.shows("scale_matrix"))


def test_a_damaged_file_gets_the_tools_message(chromium):
    chromium.open()
    (chromium.folder / "bad.kerf").write_text("nothing")
    for kind in ("dragEnter", "drop"):
        chromium.driver.execute_cdp_cmd("Input.dispatchDragEvent", {
            "type": kind, "x": 600, "y": 400, "data": {"items": [], "files": [str(chromium.folder / "bad.kerf")], "dragOperationsMask": 1}})
    chromium.wait(lambda: chromium.shows("not a Kerf report"))


def test_export_and_copy_give_the_tools_table(browser):
    browser.open(BEFORE)
    browser.click("triad", "context_click")
    browser.click("Export as CSV…")
    (saved,) = browser.wait(lambda: [path for path in browser.folder.glob("*.csv") if path.stat().st_size])
    native = list(csv.DictReader(tool("kerf-analyze", "--table", "kernels", BEFORE).splitlines()))
    assert sorted(row[0] for row in csv.reader(saved.read_text().splitlines()[1:])) == sorted(row["name"] for row in native)
    browser.click("triad", "context_click")
    browser.click("Copy cell")
    browser.script("document.addEventListener('paste', (event) => window.pasted = event.clipboardData.getData('text/plain'))")
    browser.keys("v", Keys.CONTROL)
    assert browser.script("return window.pasted") == "triad"


def test_settings_are_kept_and_the_browsers_shortcuts_are_left_alone(chromium):
    chromium.open(BEFORE)
    chromium.script("window.taken = []; addEventListener('keydown', (event) => event.defaultPrevented && taken.push(event.key))")
    for key in "fl1":
        chromium.keys(key, Keys.CONTROL)
    chromium.keys("t")
    assert chromium.script("return taken") == ["t"]
    saved = chromium.script("return localStorage.getItem('kerf-view')")
    chromium.open(BEFORE)
    chromium.keys("t")
    assert {re.search(r"theme=(\w+)", text)[1] for text in (saved, chromium.script("return localStorage.getItem('kerf-view')"))} == {"dark", "light"}


def test_command_selects_on_a_mac(chromium):
    chromium.driver.execute_cdp_cmd("Emulation.setUserAgentOverride", {"userAgent": "", "platform": "MacIntel"})
    chromium.open("--page", "timeline", BEFORE)
    chromium.keys("/")
    chromium.keys("nothing")
    chromium.keys("a", Keys.META)
    chromium.keys("triad")
    assert chromium.shows("40 matches")


def test_hostile_names_stay_text_and_nothing_is_fetched(chromium):
    path = trace_of(chromium.folder / "in", name=HOSTILE)
    chromium.open(path.rename(path.with_name("<script>&\"'.json")))
    assert chromium.shows("<img src=x")
    assert chromium.script("return document.images.length") == 0
    assert [url for url in chromium.requests() if not url.startswith(("file:", "blob:", "data:", "chrome"))] == []
    assert [entry for entry in chromium.driver.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_a_million_events(browser):
    report = browser.folder / "million.kerf"
    tool("kerf-synthetic", "--events", 1_000_000, "-o", report)
    page = browser.write(report)
    assert page.stat().st_size - 4 * report.stat().st_size / 3 < 5_000_000
    browser.driver.get(page.as_uri())
    shown_ms, ready_ms, longest_pause_ms = browser.driver.execute_async_script("""
        const done = arguments[0];
        let last = performance.now(), longest = 0, shown = null;
        const look = async () => {
          const texts = kerf.frames > 0 ? await kerf.read() : [];
          if (texts.some(({text}) => text.startsWith("Stream "))) shown = performance.now();
          else setTimeout(look, 10);
        };
        look();
        setInterval(() => {
          longest = Math.max(longest, performance.now() - last);
          last = performance.now();
          if (shown && kerf.settled) done([shown, last, longest]);
        }, 10);""")
    print(f"{browser.name}: the timeline of a million events in {shown_ms:.0f} ms, and all pages in {ready_ms:.0f} ms; "
          f"the tab's longest pause was {longest_pause_ms:.0f} ms")
    browser.click("Summary")
    assert figures(browser.texts()) == figures(json.loads(tool("kerf-view-text", report)))


def test_a_report_too_large_says_how_to_narrow_it(tmp_path):
    tool("kerf-synthetic", "--events", 31_000_000, "-o", tmp_path / "large.kerf")
    command = [BUILD / "bin" / "kerf-view", "--html", tmp_path / "page.html", tmp_path / "large.kerf"]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert refused.returncode == 2 and "--from" in refused.stderr
    assert not (tmp_path / "page.html").exists()
    subprocess.run([*command, "--to", "1s"], check=True, env={key: value for key, value in os.environ.items() if key != "DISPLAY"})


@pytest.mark.parametrize("chromium, scale", [(1, 1), (2, 2)], indirect=["chromium"])
def test_pictures(chromium, scale):
    (BUILD / "web-pictures").mkdir(exist_ok=True)
    for page, arguments in pages(chromium.folder).items():
        chromium.open("--page", page, "--theme", "dark", *arguments)
        for theme in ("dark", "light"):
            chromium.driver.save_screenshot(BUILD / "web-pictures" / f"{page}-{theme}-{scale}x.png")
            chromium.keys("t")
        assert chromium.script("return canvas.width") == 1280 * scale
