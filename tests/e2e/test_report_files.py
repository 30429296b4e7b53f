"""What a run prints, and the files that derive from its results."""

import csv
import fcntl
import html.parser
import json
import os
import pty
import random
import re
import shutil
import struct
import subprocess
import termios
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, ROOT
from made_up_runs import HOSTILE_TEXTS, STAND_IN, hostile_run, result, timing, usage_of, write_large_run, write_run

FORMAT_1 = ROOT / "tests" / "fixtures" / "results-1.jsonl"


def csv_rows(folder):
    with open(folder / "results.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def row_of(text, start):
    return re.split(r"  +", next(line for line in text.splitlines() if line.startswith(start)))


def test_report_rebuilds_what_the_run_wrote_from_its_results_alone(aclbench):
    run = aclbench.check("--case", "{op: permute, shape: [3..4], perm: [0], dtype: [f32, u8]}", "--backend", STAND_IN,
                         env={"STAND_IN_FAULTY": "1"})
    rebuilt = aclbench.into_new_folder("report", run.folder / "results.jsonl")
    assert rebuilt.code == 0 and rebuilt.out.splitlines()[:-1] == run.out.splitlines()[:-1]
    for name in ("results.jsonl", "results.csv", "summary.md", "junit.xml", "report.html"):
        assert (rebuilt.folder / name).read_bytes() == (run.folder / name).read_bytes()


def test_a_results_file_of_format_1_is_still_read(aclbench):
    report = aclbench.into_new_folder("report", FORMAT_1)
    assert "FAILED: 4 passed, 1 failed, 2 invalid, 1 unsupported." in report.out
    assert report.cases == [line for line in map(json.loads, FORMAT_1.read_text().splitlines())
                            if line["type"] == "case"]
    assert aclbench("compare", FORMAT_1, report.folder).code == 0


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\n\n").rstrip(),
    lambda text: text.replace('"type":"case",', '"type":"case","from_a_later_release":[1],')
    .replace("\n", '\n{"type":"note"}\n', 1),
], ids=["crlf", "bom", "blank lines", "later release"])
def test_a_file_saved_another_way_gives_the_same_tables(aclbench, tmp_path, save):
    (tmp_path / "saved.jsonl").write_bytes(save(FORMAT_1.read_text()).encode())
    assert csv_rows(aclbench.into_new_folder("report", "saved.jsonl").folder) == \
        csv_rows(aclbench.into_new_folder("report", FORMAT_1).folder)
    assert aclbench("compare", "saved.jsonl", "saved.jsonl").code == 0


@pytest.mark.parametrize("damage, cause", [
    (lambda text: "", "not a results file"),
    (lambda text: text.replace('"format":1', '"format":2'), "format 2"),
    (lambda text: text.replace('"count":1', '"count":"one"'), "'count' must be a whole number"),
    (lambda text: text.replace('"status":"fail"', '"status":"fine"'), "is no status"),
    (lambda text: text.replace("\n", "\n" + "[" * 100_000 + "\n", 1), ":2: values are nested"),
    (lambda text: text + text, "a second run starts here"),
])
def test_a_damaged_file_is_refused_with_the_cause(aclbench, tmp_path, damage, cause):
    (tmp_path / "bad.jsonl").write_text(damage(FORMAT_1.read_text()))
    for refused in (aclbench.into_new_folder("report", "bad.jsonl"), aclbench("compare", FORMAT_1, "bad.jsonl")):
        assert refused.code == 2 and "bad.jsonl" in refused.err and cause in refused.err


def test_totals_are_weighted_by_count_and_compare_like_with_like(aclbench, tmp_path):
    out = aclbench("report", write_run(tmp_path / "run", [
        result(1, 1000, count=3), result(2, 5000), result(1, 4000, count=3, backend="other"),
        result(2, backend="other", status="unsupported")])).out
    assert row_of(out, "total of 1 case timed on all")[1:] == ["3 us", "80", "20", "80%", "12 us", "20", "5", "20%"]
    assert row_of(out, "total of each")[1:5] == ["8 us", "40", "10", "40%"]
    assert row_of(out, "matmul m 2")[-1] == "unsupported"


def test_a_large_run_prints_each_kind_of_failure_and_no_passes(aclbench, tmp_path):
    results = [result(number, 1000) for number in range(500)]
    results += [result(number, status="fail", reason="mismatch") for number in range(500, 900)]
    out = aclbench("report", write_run(tmp_path / "run", results + [result(900, status="crash", detail="SIGSEGV")])).out
    assert len(out.splitlines()) < 40
    assert "SIGSEGV" in out and "FAILED: 500 passed, 400 failed, 1 crashed." in out
    assert len(csv_rows(tmp_path / "run")) == 901


def test_a_quoted_line_of_source_stays_whole(aclbench, tmp_path):
    quoted = "race at k.cl:3 `for (int k = 0; k < n; k++) sum += a[k];`"
    folder = write_run(tmp_path / "run", [result(1, status="fail", detail=quoted + "; all values are right")])
    assert f"  {quoted}\n  all values are right\n" in aclbench("report", folder).out


def test_junit_counts_what_fails_the_run(aclbench, tmp_path):
    slower = timing(2000, versus={"baseline": "old", "ratio": 2, "ci_low": 1.9, "ci_high": 2.1, "regression": True})
    results = [result(1), result(2, status="fail"), result(3, status="timeout"), result(4, status="unsupported"),
               result(5, status="known_failure"), result(6, time=slower)]
    for strict, expected in [(False, ["6", "2", "1", "2"]), (True, ["6", "3", "1", "1"])]:
        folder = write_run(tmp_path / str(strict), results, settings={"strict": strict})
        assert "SLOWER matmul m 6" in aclbench("report", folder).out
        suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
        assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == expected
        assert [str(len(suite.findall(path))) for path in ("*", "*/failure", "*/error", "*/skipped")] == expected


def on_terminal(folder, columns, *arguments, **env):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    with subprocess.Popen([PROGRAM, *arguments], cwd=folder, stdout=terminal, stderr=terminal,
                          env={"TERM": "xterm", **env}):
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 4096):
                shown += chunk
        except OSError:
            os.close(screen)
    return shown.decode()


def test_tables_fit_a_terminal_and_colour_honours_no_color(tmp_path):
    folder = write_run(tmp_path / "run", [result(1, 1000, backend=name) for name in ("one", "two", "three")])
    assert "\x1b[32mOK" in on_terminal(tmp_path, 200, "report", folder)
    wide, narrow = (on_terminal(tmp_path, columns, "report", folder, NO_COLOR="1") for columns in (200, 80))
    assert "\x1b" not in wide and "Left out" not in wide and "Left out to fit 80 columns" in narrow
    assert max(len(line) for line in narrow.splitlines() if not line.startswith("Report")) <= 80


@pytest.mark.parametrize("seed", range(6))
def test_piped_tables_fit_120_columns_and_keep_every_name_and_time(aclbench, tmp_path, seed):
    dice = random.Random(seed)

    def text(letter):
        return " ".join(letter * dice.choice([3, 9, 70]) for _ in range(dice.randint(1, 4)))

    titles = [text(letter) for letter in "Q\u00c6"]
    targets = [{"backend": f"{text('X')}{number}", "device": text("Z")} for number in range(1 + seed)]
    results = [result(number + 1, 1000 * (11 + 2 * place + number), title=title, **target)
               for number, title in enumerate(titles) for place, target in enumerate(targets)]
    base = write_run(tmp_path / "base", results)
    failed = {**results[0], "status": "fail", "detail": text("Y"), "time": None}
    new = write_run(tmp_path / "new", [failed, *results[1:]])
    shown, compared = aclbench("report", base).out, aclbench("compare", base, new).out
    for line in (shown + compared).splitlines():
        assert len(line) <= 120 or "  " not in line, shown + compared
    timing_table = shown.split("Accuracy")[0]
    assert all(f" {record['time']['median_ns'] // 1000} us" in timing_table for record in results), shown
    assert timing_table.count("\u00c6") % titles[1].count("\u00c6") == 0 and "\u00c6" in timing_table


def test_the_list_of_backends_fits_120_columns(aclbench):
    lines = aclbench("backends", "--backend", "cpu").out.splitlines()[1:]
    assert max(map(len, lines)) <= 120 and any(line.startswith("  conv_transpose  ") for line in lines)


@pytest.mark.parametrize("first, second, labels", [
    ({"selector": "./libnew.so"}, {"selector": "old/libold.so"}, ["mine (libnew.so)", "mine (libold.so)"]),
    ({"selector": "/a/new/lib/m.so:0"}, {"selector": "/a/old/lib/m.so:0"}, ["mine (new)", "mine (old)"]),
    ({"selector": "./m.so"}, {"selector": "old/m.so"}, ["mine (.)", "mine (old)"]),
    ({"library_version": "3.1"}, {"library_version": "2.6"}, ["mine (3.1)", "mine (2.6)"]),
    ({}, {}, ["mine", "mine (baseline)"]),
])
def test_two_builds_are_labelled_by_what_differs(aclbench, tmp_path, first, second, labels):
    common = {"device": "chip", "driver": "1", "kind": "cpu", "selector": "m.so"}
    slower = timing(2000, versus={"baseline": "mine #2", "ratio": 2, "ci_low": 1.9, "ci_high": 2.1, "regression": True})
    folder = write_run(tmp_path / "run", [result(1, backend="mine", time=slower), result(1, 1000, backend="mine #2"),
                                          result(2, backend="mine #2", status="fail")],
                       devices=[{**common, "backend": "mine", "role": "candidate", **first},
                                {**common, "backend": "mine #2", "role": "baseline", **second}])
    out = aclbench("report", folder).out
    assert [row_of(out.split("Summary")[1], label + "  ")[0] for label in labels] == labels
    assert f"as long as {labels[1]}" in out and f"[{labels[1]} (tiled) on chip]" in out
    assert "#2" not in out + (folder / "summary.md").read_text() + aclbench("compare", folder, folder).out
    assert "mine #2" not in (folder / "report.html").read_text().split('"run":')[0]


def test_refused_cases_come_last_and_folded_in_markdown(aclbench, tmp_path):
    folder = write_run(tmp_path / "run", [result(1, status="unsupported", detail="m is odd"),
                                          result(2, 1000, liberties={"padding_write": True})])
    aclbench("report", folder)
    before, folded, after = re.split("</?details>", (folder / "summary.md").read_text())
    assert "m is odd" in folded and "Timing" in before and "liberties" in before
    assert after.count("###") == 1 and "OK: 1 passed" in after


def test_an_id_of_digits_stays_text_and_junit_names_are_the_same_on_any_runner(aclbench, tmp_path):
    names = []
    for device, impl in [("chip", "tiled"), ("other chip", "tiled@avx2")]:
        folder = write_run(tmp_path / device, [result(1, id="0134689521987409", device=device, impl=impl)])
        aclbench("report", folder)
        assert csv_rows(folder)[0]["id"] == "'0134689521987409"
        test = ElementTree.parse(folder / "junit.xml").find(".//testcase")
        names.append((test.get("classname"), test.get("name")))
    assert names[0] == names[1]


def test_a_terminal_gets_a_progress_bar_that_is_gone_before_the_tables(tmp_path):
    shown = on_terminal(tmp_path, 100, "run", "--case", "{op: permute, shape: [1..3], perm: [0]}", "--no-time",
                        "--backend", STAND_IN, "--timeout", "0.3", STAND_IN_STALL="1", NO_COLOR="1")
    assert re.search(r"run \[#+ +\] 1/3 cases, 1 failed, \d+:\d\d left", shown)
    assert "\r\x1b[KFailures" in shown


def test_names_stay_text_in_csv_xml_and_the_terminal(aclbench, tmp_path):
    out = aclbench("report", hostile_run(tmp_path / "run")).out
    assert not re.search("[\x00-\x09\x0b-\x1f\x85\u202e]", out)
    rows = csv_rows(tmp_path / "run")
    assert [row["name"].removeprefix("'") for row in rows[::2]] == list(HOSTILE_TEXTS.values())
    assert not [field for row in rows for field in row.values() if field.lstrip().startswith(tuple("=+-@"))]
    failures = ElementTree.parse(tmp_path / "run" / "junit.xml").findall(".//failure")
    assert [failure.get("message") for failure in failures] == [text.split("; ")[0] for text in HOSTILE_TEXTS.values()]


class Rendered(html.parser.HTMLParser):
    """Markdown as GitHub's own renderer shows it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
                                 input=markdown, text=True, capture_output=True, check=True).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")


@pytest.mark.skipif(shutil.which("cmark-gfm") is None, reason="cmark-gfm is absent")
def test_names_stay_text_in_markdown(aclbench, tmp_path):
    def rendered(number, text):
        folder = hostile_run(tmp_path / str(number), [text])
        aclbench("report", folder)
        return Rendered((folder / "summary.md").read_text() + "\n" +
                        aclbench("compare", folder, folder, "--format", "markdown").out)

    harmless = rendered(-1, "HARMLESS")
    for number, (text, shown) in enumerate(HOSTILE_TEXTS.items()):
        if "; " not in text:  # That would start a new line of the detail.
            page = rendered(number, text)
            assert page.tags == harmless.tags, text
            assert page.text.count(shown) >= harmless.text.count("HARMLESS"), text


def test_a_rerun_line_reruns_its_case_whatever_the_paths_are_called(aclbench, tmp_path):
    folder = tmp_path / "it's $(touch planted) `touch planted`; caf\u00e9 \"*\""
    folder.mkdir()
    plugin = shutil.copy(STAND_IN, folder)
    env = {"STAND_IN_FAULTY": "1", "STAND_IN_NAME": "$(touch planted)\udcff"}
    run = aclbench.check("--case", "{op: permute, shape: [7], perm: [0], padding: random, name: '; touch planted'}",
                         "--backend", plugin, "--seed", "5", env=env)
    failure, = run.cases
    assert f"  rerun: {failure['repro']}\n" in run.out
    subprocess.run(["sh", "-c", failure["repro"] + " --out again"], cwd=tmp_path, env={**os.environ, **env},
                   capture_output=True)
    again, = csv_rows(tmp_path / "again")
    assert [again[field] for field in ("id", "status", "detail")] == [failure["id"], "fail", failure["detail"]]
    assert not (tmp_path / "planted").exists()


def test_memory_grows_by_far_less_than_a_record_for_each_record(tmp_path):
    small, large = (write_large_run(tmp_path / str(cases), cases) for cases in (500, 10_500))
    for command in (lambda run: ["report", run], lambda run: ["compare", run, run]):
        assert (usage_of(*command(large))[1] - usage_of(*command(small))[1]) / 20_000 < 600
