"""report.html, in headless Chromium."""

import pytest
from browser import CHROMIUM, Browser
from made_up_runs import HOSTILE_TEXTS, STAND_IN, hostile_run, result, timing, write_large_run, write_run

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is absent")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = Browser(tmp_path_factory.mktemp("chromium"))
    yield chromium
    chromium.close()


@pytest.fixture
def show(aclbench, browser):
    def page_of(folder):
        assert aclbench("report", folder).code == 0
        browser.open(folder / "report.html")
        return browser
    return page_of


@pytest.fixture
def two_devices(show, tmp_path):
    on_gpu = {"backend": "opencl", "device": "GPU"}
    return show(write_run(tmp_path / "run", [
        result(1, 900), result(1, 1800, **on_gpu),
        result(2, 8000, count=3), result(2, 1000, count=3, **on_gpu),
        result(3, 1500), result(3, status="unsupported", detail="m is odd", accuracy=None, **on_gpu)]))


def column(page, section, header):
    return [row[header] for row in page.table(section)]


def test_the_page_shows_omitted_checks_and_the_ratio_of_the_times(show, tmp_path):
    versus = {"baseline": "old", "ratio": 0.97, "ci_low": 0.96, "ci_high": 0.98}
    page = show(write_run(tmp_path / "run", [
        result(1, time=timing(1210, versus=versus), omitted_checks=["an audit"]), result(1, 1000, backend="old")],
        settings={"threshold": 0.05}))
    assert column(page, "results", "vs baseline")[0].startswith("1.21x")
    assert column(page, "results", "status") == ["undecided", "pass"]
    assert "Left out in 1 case: an audit." in page.texts("header p")


def picture_cells(page, columns, rows):
    """The first failure's picture, read back from its pixels."""
    return page.evaluate("""((columns, rows) => {
        const canvas = document.querySelector("#failures canvas");
        const letters = Object.fromEntries(Object.entries({wrong: "X", written: "W", right: ".", padding: "-"}).map(
            ([name, letter]) => [getComputedStyle(document.body).getPropertyValue("--" + name), letter]));
        const at = (x, y) => "#" + [...canvas.getContext("2d").getImageData(
            x * canvas.width / columns, y * canvas.height / rows, 1, 1).data.slice(0, 3)]
            .map(byte => byte.toString(16).padStart(2, "0")).join("");
        return Array.from({length: rows},
                          (_, y) => Array.from({length: columns}, (_, x) => letters[at(x, y)]).join(""));
    })""" + f"({columns}, {rows})")


def test_a_real_failure_comes_first_with_its_picture_and_a_line_to_copy(aclbench, browser):
    run = aclbench.check("--case", "{op: permute, shape: [3, 2], perm: [1, 0], padding: {dst: {right: 2, top: 1}}}",
                         "--backend", STAND_IN, "--backend", "cpu", env={"STAND_IN_FAULTY": "1"})
    browser.open(run.folder / "report.html")
    assert browser.texts("section:not([hidden]) h2") == ["Failures: 1", "Side by side", "Results"]
    assert "padding_write" in browser.texts("#failures p")[0]
    assert picture_cells(browser, 5, 3) == ["-----", "..XW-", "..XW-"]
    browser.click("#failures button", "Copy")
    browser.evaluate("document.querySelector('#filters input').focus()")
    browser.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    assert browser.evaluate("document.querySelector('#filters input').value") == run.cases[0]["repro"]
    requests = [request["request"]["url"] for request in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [(run.folder / "report.html").as_uri()]


def test_the_table_sorts_by_value_and_filters(two_devices):
    page = two_devices
    page.click("#results th button", "time")
    assert column(page, "results", "time") == ["900 ns", "1 us", "1.5 us", "1.8 us", "8 us"]
    page.click("#results th button", "time")
    assert column(page, "results", "time") == ["8 us", "1.8 us", "1.5 us", "1 us", "900 ns"]
    page.search('GPU -"m: 2"')
    assert column(page, "results", "status") == ["pass"]
    assert page.texts("#refused details:not([open]) summary") == ["1 unsupported on opencl"]
    assert page.evaluate("[...document.querySelectorAll('main section')].at(-1).id") == "refused"
    page.choose("status", "unsupported")
    assert column(page, "refused", "why") == ["m is odd"]
    page.click("#refused details[open] tbody tr")
    assert page.texts("#refused .card p") == ["m is odd"]
    page.search("nothing has this")
    assert page.texts("#tally") == ["0 of 6 results"]


def test_devices_stand_side_by_side_with_weighted_totals(two_devices):
    page = two_devices
    assert column(page, "devices", "opencl") == ["1.8 us", "1 us", "unsupported"]
    assert column(page, "devices", "opencl / cpu") == ["2.00x", "0.13x", ""]
    total, mean = page.table("devices", "tfoot")
    assert (total["cpu"], total["opencl"], mean["opencl / cpu"]) == ("24.9 us", "4.8 us", "0.50x")
    page.choose("reference", "opencl")
    assert column(page, "devices", "cpu / opencl") == ["0.50x", "8.00x", ""]


def test_a_gate_is_shown_against_its_baseline(show, tmp_path):
    common = {"device": "chip", "driver": "host", "kind": "cpu"}
    page = show(write_run(tmp_path / "run", [result(1, 3000, backend="mine"), result(1, 1000, backend="mine #2")],
                          devices=[{**common, "backend": "mine", "selector": "new.so", "role": "candidate"},
                                   {**common, "backend": "mine #2", "selector": "old.so", "role": "baseline"}]))
    assert column(page, "devices", "mine (new.so) / mine (old.so)") == ["3.00x"]
    assert "mine (old.so)chip \u00b7 the baseline" in page.texts("header p")
    assert "#2" not in page.evaluate("document.body.innerText")
    assert "of bound" in page.texts(".meanings strong") and "vs baseline" not in page.texts(".meanings strong")


def test_a_model_names_its_slowest_layers(aclbench, show, tmp_path):
    layers = [result(number, 1000 * (number * 3 % 7 + 1), name=f"layer{number}", nodes=[f"layer{number}"], under_test=0)
              for number in range(7)]
    folder = write_run(tmp_path / "run", layers, settings={"model": True})
    slowest = ["layer2", "layer4", "layer6", "layer1", "layer3"]
    assert [label.split(":")[0] for label in column(show(folder), "slowest", "case")] == slowest
    table = aclbench("report", folder).out.split("Slowest layers\n")[1].splitlines()[1:6]
    assert [line.split()[0] for line in table] == slowest and table[0].endswith("25.0%")


def points_under_mouse(page, selector):
    """For each tooltip, the middle of where the mouse brings it up, as shares of the plot's width and height."""
    return page.evaluate("""(selector => {
        const canvas = document.querySelector(selector);
        const places = {};
        for (let offsetX = 0; offsetX < canvas.clientWidth; offsetX += 6) {
            for (let offsetY = 0; offsetY < canvas.clientHeight; offsetY += 6) {
                canvas.onmousemove({offsetX, offsetY});
                const tip = canvas.nextSibling;
                if (!tip.hidden) (places[tip.firstChild.textContent] ??= []).push([offsetX, offsetY]);
            }
        }
        const middle = (list, axis, size) => list.reduce((sum, place) => sum + place[axis], 0) / list.length / size;
        return Object.fromEntries(Object.entries(places).map(
            ([tip, list]) => [tip, [middle(list, 0, canvas.clientWidth), 1 - middle(list, 1, canvas.clientHeight)]]));
    })""" + f"({selector!r})")


def test_the_roofline_places_results_by_intensity_and_rate(show, tmp_path):
    page = show(write_run(tmp_path / "run", [
        result(1, title="streams", time=timing(1000, gflops=4, gbps=40)),
        result(2, title="computes", time=timing(1000, gflops=90, gbps=1)),
        result(3, title="copies", time=timing(1000, gflops=0, gbps=10))]))
    points = points_under_mouse(page, "#roofline canvas")
    assert set(points) == {"streams", "computes"}
    assert max(points["streams"]) < 0.25 and min(points["computes"]) > 0.75
    assert set(points_under_mouse(page, "#roofline figure:last-child canvas")) == {"streams", "computes", "copies"}


def test_time_is_plotted_against_any_swept_key_with_defaults_filled_in(show, tmp_path):
    def conv(number, width, **keys):
        return result(number, 1000 * 2**number, title=f"case {number}",
                      case={"op": "conv2d", "shape": [1, 3, 8, width], **keys})

    page = show(write_run(tmp_path / "run", [conv(1, 30, stride=5), conv(2, 20), conv(3, 10, stride=2, layout="nhwc")],
                          defaults={"conv2d": {"stride": 1, "layout": "nchw"}}))
    assert page.texts("select[name=key] option") == ["shape[3]", "shape", "stride", "layout"]
    for key, shares in [("shape[3]", [1, 0.5, 0]), ("stride", [1, 0, 0.25]), ("layout", [0, 0, 1])]:
        page.choose("key", key)
        xs, ys = zip(*(place for _, place in sorted(points_under_mouse(page, "#sweep canvas").items())))
        assert [(x - min(xs)) / (max(xs) - min(xs)) for x in xs] == pytest.approx(shares, abs=0.02)
        assert ys[0] < ys[1] < ys[2]


def test_names_and_messages_stay_text(show, tmp_path):
    page = show(hostile_run(tmp_path / "run"))
    for kind in page.texts('select[name="kind of failure"] option'):
        page.choose("kind of failure", kind)
    assert page.evaluate("window.planted") is None
    assert page.evaluate("document.querySelectorAll('img, a, b, iframe').length + document.scripts.length") == 1
    page.choose("status", "fail")
    assert column(page, "results", "impl") == list(HOSTILE_TEXTS.values())


def test_a_run_with_no_results_and_a_viewer_with_no_scripts_still_say_so(show, tmp_path):
    page = show(write_run(tmp_path / "run", [], complete=False))
    assert page.texts("h1")[0].startswith("INTERRUPTED")
    page.call("Emulation.setScriptExecutionDisabled", value=True)
    page.load(tmp_path / "run" / "report.html")
    page.call("Emulation.setScriptExecutionDisabled", value=False)
    assert page.texts("h1") == [] and "INTERRUPTED" in page.texts("details[open] pre")[0]


def test_the_page_stays_small_for_100000_results(show, tmp_path):
    page = show(write_large_run(tmp_path / "run", 50_000))
    assert page.texts("#tally") == ["100,000 results"] and page.texts("#failures h2") == ["Failures: 500"]
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    assert (tmp_path / "run" / "report.html").stat().st_size < 20e6
    page.click("#results th button", "time")
    page.click("#results th button", "time")
    assert page.table("results")[0]["case"] == "matmul m 1000 n 50 k 8"
    page.search('"m: 777, n: 33,"')
    assert column(page, "devices", "cpu") == ["25.7 us"]
