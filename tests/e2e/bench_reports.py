"""Measures the reports of large runs, and their page in Chromium. Usage: /usr/bin/python3 tests/e2e/bench_reports.py"""

import pathlib
import tempfile

from browser import Browser
from made_up_runs import usage_of, write_large_run


def measure_page(browser, page):
    browser.load(page)  # Its first load moves to another process, whose clock starts again.
    steps = {"open": lambda: browser.open(page),
             "sort": lambda: browser.click("#results th button", "time"),
             "search": lambda: browser.search('"n: 33,"')}
    for name, step in steps.items():
        browser.call("Performance.enable", timeDomain="threadTicks")
        step()
        metrics = {metric["name"]: metric["value"] for metric in browser.call("Performance.getMetrics")["metrics"]}
        browser.call("Performance.disable")
        print(f"  page, {name:8} {metrics['TaskDuration']:6.2f} s of one core")


with tempfile.TemporaryDirectory() as name:
    work = pathlib.Path(name)
    chromium = Browser(work / "profile")
    for records in (20, 100_000, 1_000_000):
        run = write_large_run(work / str(records), records // 2)
        print(f"{records:,} results of {records // 2:,} cases")
        for command in (["report", run], ["compare", run, run]):
            seconds, peak = usage_of(*command)
            print(f"  {command[0]:14} {seconds:6.2f} s of one core, {peak / 2**20:4.0f} MiB")
        print(f"  report.html    {(run / 'report.html').stat().st_size / 1e6:6.2f} MB")
        measure_page(chromium, run / "report.html")
    chromium.close()
