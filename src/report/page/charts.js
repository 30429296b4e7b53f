// The roofline, and time against a swept key.

const plottable = number => number > 0 && Number.isFinite(number);
const timedAmong = shown => shown.filter(result => plottable(result.median));
const bytesOf = result => result.time("gbps") * result.median;
const operationsOf = result => result.time("gflops") * result.median;
const bytesText = bytes => inUnits(bytes, ["B", "kB", "MB", "GB"]);

function pointsOf(timed, xOf, yOf) {
    return timed.map(result => ({ x: xOf(result), y: yOf(result), result })).filter(({ x, y }) => plottable(x) && plottable(y));
}

function arithmeticPlot(timed) {
    const points = pointsOf(timed, result => operationsOf(result) / bytesOf(result), result => result.time("gflops"));
    if (points.length === 0) return false;
    const limited = points.map(point => point.result)
                          .filter(result => plottable(result.time("peak_gflops")) && plottable(result.time("peak_gbps")));
    const lines = [];
    const [ridges, peaks] = [[], []];
    for (const [target, members] of grouped(limited, result => result.target)) {
        const [slowest, fastest] = extentOf(members.map(result => result.time("peak_gbps")));
        const ofType = grouped(members, result => (result.setting("dtype")?.yaml ?? "f32").replace(/^\{.*/, "mixed"));
        const typesByPeak = grouped(ofType.keys(), type => extentOf(ofType.get(type).map(result => result.time("peak_gflops")))[1]);
        for (const [peak, types] of typesByPeak) {
            const roof = gbps => [{ x: 1e-9, y: 1e-9 * gbps }, { x: peak / gbps, y: peak }, { x: 1e9, y: peak }];
            lines.push({ path: roof(fastest), target, label: `${types.join(", ")}: ${figure(peak)}` },
                       { path: roof(slowest).slice(0, 2), target, dashed: true });
            ridges.push(peak / slowest, peak / fastest);
            peaks.push(peak * 1.2);
        }
    }
    return plot("The roof is each device's measured peak; its slopes are the fastest and slowest bandwidth at these sizes.",
                logScale("operations per byte", points.map(point => point.x).concat(ridges), figure),
                logScale("GFLOP/s", points.map(point => point.y).concat(peaks), figure), points, lines);
}

function bandwidthPlot(timed) {
    const points = pointsOf(timed, bytesOf, result => result.time("gbps"));
    if (points.length === 0) return false;
    const limits = pointsOf(timed, bytesOf, result => result.time("peak_gbps")).sort((a, b) => a.x - b.x);
    const lines = [...grouped(limits, limit => limit.result.target)].map(([target, members]) => {
        // The limit also depends on how much of a case's traffic is writing, so the line takes each octave's best.
        const best = [...grouped(members, limit => Math.round(Math.log2(limit.x))).values()]
                         .map(octave => octave.reduce((a, b) => b.y > a.y ? b : a));
        const widened = ({ x, y }, factor) => ({ x: x * factor, y });
        return { target, path: [widened(best[0], 0.8), ...best, widened(best.at(-1), 1.25)] };
    });
    return plot("The line is each device's measured streaming limit at that size.",
                logScale("bytes read and written", points.map(point => point.x), bytesText),
                logScale("GB/s", points.concat(limits).map(point => point.y), figure), points, lines);
}

function rooflineView(shown) {
    const timed = timedAmong(shown);
    const plots = [arithmeticPlot(timed), bandwidthPlot(timed)].filter(Boolean);
    return plots.length > 0 && element("div.plots", {}, plots);
}

/** The numbers inside a list or a mapping, as a Map from paths such as "[2]" and ".dst.right". */
function numbersWithin(value, path = "", found = new Map()) {
    if (typeof value === "number") found.set(path, value);
    if (typeof value === "object" && value !== null) {
        for (const [name, inner] of Object.entries(value)) {
            numbersWithin(inner, Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`, found);
        }
    }
    return found;
}

const numbersOf = setting => setting.numbers ??= numbersWithin(setting.value);

/** A case leaves out the keys that are at their defaults. */
const defaultSettings = new Map();
function settingOrDefault(result, key) {
    const own = result.setting(key);
    if (own) return own;
    const value = run.defaults[result.op]?.[key] ?? "default";
    const yaml = String(value);
    if (!defaultSettings.has(yaml)) defaultSettings.set(yaml, { yaml, value });
    return defaultSettings.get(yaml);
}

/** Each key that varies among the results, and each number that varies inside one, as {name, key, path, numeric}. */
function sweptAxes(timed) {
    const uses = new Map();
    for (const result of timed) {
        for (const setting of result.settings) uses.set(setting, (uses.get(setting) ?? 0) + 1);
    }
    return [...grouped(uses.keys(), setting => setting.key)].flatMap(([key, variants]) => {
        if (uses.get(variants[0]) === timed.length) return [];
        const values = grouped(variants.flatMap(setting => [...numbersOf(setting)]), ([path]) => path);
        const inner = [...values].filter(([path, found]) => path !== "" && found.some(([, number]) => number !== found[0][1]));
        return [...inner.map(([path]) => ({ name: key + path, key, path, numeric: true })),
                { name: key, key, numeric: values.has("") }];
    });
}

/** Where a result lies on the axis, and what else is in that key. Undefined if the axis does not apply to it. */
function placeOn({ key, path }, result) {
    const setting = settingOrDefault(result, key);
    if (path === undefined) return { x: typeof setting.value === "number" ? setting.value : setting.yaml, rest: "" };
    // `kernel: 3` is 3 on each axis, and a side that a mapping of sides leaves out is 0.
    const absent = typeof setting.value === "number" ? setting.value : path.startsWith(".") && /^pad/.test(key) ? 0 : undefined;
    const x = numbersOf(setting).get(path) ?? absent;
    return x === undefined ? undefined : { x, rest: [...numbersOf(setting)].filter(([other]) => other !== path).join() };
}

const sweepMeasures = [
    { name: "time", of: result => result.median, text: duration },
    { name: "GFLOP/s", of: result => result.time("gflops"), text: figure },
    { name: "GB/s", of: result => result.time("gbps"), text: figure },
    { name: "share of the roofline", of: result => result.time("roofline"), text: share },
];

function sweepPlot(timed, axis, measure) {
    const ops = new Set(timed.filter(result => result.setting(axis.key)).map(result => result.op));
    const points = [];
    for (const result of timed) {
        const place = ops.has(result.op) && placeOn(axis, result);
        if (!place || !plottable(measure.of(result))) continue;
        const others = result.settings.filter(setting => setting.key !== axis.key).map(setting => setting.index);
        const impl = run.settings.impl === "all" ? result.impl : "";
        points.push({ x: place.x, y: measure.of(result), result,
                      series: `${run.targets.indexOf(result.target)} ${others} ${place.rest} ${impl}` });
    }
    if (points.length === 0) return element("p.faint", {}, "No result has both.");
    const xs = points.map(point => point.x);
    let xScale;
    if (xs.every(x => typeof x === "number")) {
        const [least, most] = extentOf(xs);
        xScale = (least > 0 && most > 40 * least ? logScale : linearScale)(axis.name, xs, figure);
    } else {
        const labels = sortedBy([...new Set(xs.map(String))], label => label, 1);
        const indexes = new Map(labels.map((label, index) => [label, index]));
        for (const point of points) point.x = indexes.get(String(point.x));
        xScale = categoryScale(axis.name, labels);
    }
    const series = [...grouped(points, point => point.series).values()].filter(members => members.length > 1);
    const tooMany = series.length > 300;
    const lines = tooMany ? [] : series.map(path => ({ path: path.sort((a, b) => a.x - b.x), target: path[0].result.target }));
    return plot(tooMany ? "Narrow the filter to see lines between cases that differ only in this key." :
                          "A line joins cases that differ only in this key.",
                xScale, logScale(measure.name, points.map(point => point.y), measure.text), points, lines);
}

const sweepChoice = { measure: sweepMeasures[0] };

function sweepView(shown, redraw) {
    const timed = timedAmong(shown);
    const axes = sweptAxes(timed);
    // If each of several operators has only one or two cases, there is no curve to plot.
    const casesByOp = [...grouped(timed, result => result.op).values()].map(members => new Set(members.map(result => result.id)).size);
    if (axes.length === 0 || (casesByOp.length > 1 && casesByOp.every(count => count < 3))) return false;
    const axis = axes.find(({ name }) => name === sweepChoice.axis) ?? axes.find(({ numeric }) => numeric) ?? axes[0];
    const choose = part => value => {
        sweepChoice[part] = value;
        redraw();
    };
    return element("div", {},
        element("div.controls", {},
                menu("measure", sweepMeasures.map(measure => [measure, measure.name]), sweepChoice.measure, choose("measure")),
                "against", menu("key", axes.map(({ name }) => [name, name]), axis.name, choose("axis"))),
        sweepPlot(timed, axis, sweepChoice.measure));
}
