// Every result in one table, and the devices side by side in another.

const positive = number => number > 0 ? number : undefined;
const caseColumns = [
    { header: "case", left: true, value: item => item.label },
    { header: "count", value: item => item.count, text: count => count === 1 ? "" : count },
];

function spreadOf(result) {
    if (!(result.time("ci_low_ns") > 0)) return undefined;
    return Math.max(result.time("ci_high_ns") / result.median - 1, 1 - result.time("ci_low_ns") / result.median);
}

const resultColumns = [
    ...caseColumns,
    { header: "backend", left: true, value: result => result.target.label },
    { header: "impl", left: true, value: result => result.impl === "default" ? "" : result.impl, tone: () => "faint" },
    { header: "status", left: true, value: result => result.outcome, tone: result => result.tone },
    { header: "time", value: result => result.median, text: duration },
    { header: "+/-", value: spreadOf, tone: result => result.rare.noisy ? "warning" : "faint",
      text: (spread, result) => `${result.rare.noisy ? "noisy " : ""}${spread < 1 ? (100 * spread).toFixed(1) : ">99"}%` },
    { header: "GFLOP/s", value: result => positive(result.time("gflops")), text: figure },
    { header: "GB/s", value: result => positive(result.time("gbps")), text: figure },
    { header: "roofline", value: result => positive(result.time("roofline")), text: share },
    { header: "vs baseline", value: result => result.rare.versus?.[1], tone: result => result.rare.fails ? "bad" : "",
      text: (times, { rare }) => `${ratio(times)} (${ratio(rare.versus[2])} to ${ratio(rare.versus[3])})` },
    { header: "max abs", value: result => result.error("max_abs"),
      text: (error, { status }) => error !== 0 ? figure(error) : status === "pass" ? "exact" : "" },
    { header: "max ulp", value: result => result.error("max_ulp"), text: error => error === 0 ? "" : figure(error) },
    { header: "of bound", value: result => result.error("bound_used"), text: used => used === 0 ? "" : share(used) },
];

const columnMeanings = {
    "+/-": "how far the median's 95% interval reaches",
    "roofline": "the speed as a share of what the device was measured to allow. It can pass 100% where a kernel does " +
                "fewer operations than the direct algorithm",
    "vs baseline": "the time over the baseline's time, with its 95% interval. Below 1 is faster",
    "max abs": "the largest error against the exact result",
    "max ulp": "the largest error in units in the last place. It is large wherever a result is near zero, and is not judged",
    "of bound": "the worst error as a share of the error allowed. A case fails above 100%",
};

/** Adds a line on each of the table's columns that needs one. */
function explained(table) {
    const headers = [...table.querySelectorAll("th")].map(header => header.textContent);
    const lines = headers.filter(header => Object.hasOwn(columnMeanings, header))
        .map(header => element("p.faint", {}, element("strong", {}, header), ` is ${columnMeanings[header]}.`));
    return element("div", {}, table, element("div.meanings", {}, lines, element("p.faint", {}, "Click a row for its details.")));
}

const resultOrder = {};

function resultsView(shown) {
    const ran = shown.filter(result => !result.isRefused);
    return shown.length === 0 ? element("p.faint", {}, "No result matches.") :
                                ran.length > 0 && explained(sortableTable(ran, resultColumns, resultOrder, resultCard));
}

const refusedOrder = {};

/** Folded, unless there is nothing else to show. */
function refusedView(shown) {
    const refused = shown.filter(result => result.isRefused);
    const tally = [...grouped(refused, result => result.status === "invalid" ? "invalid" : `${result.status} on ${result.target.label}`)]
        .map(([kind, members]) => `${whole(members.length)} ${kind}`);
    const columns = [...resultColumns.filter(column => ["case", "backend", "status"].includes(column.header)),
                     { header: "why", left: true, value: result => result.story[0], tone: () => "wraps" }];
    return refused.length > 0 && element("details", { open: refused.length === shown.length },
        element("summary", {}, tally.join(", ")), sortableTable(refused, columns, refusedOrder, resultCard));
}

/** Of one case's results, the one that stands for a target: a failure if there is one, otherwise the fastest. */
function standingFor(target, members) {
    const rank = result => result.rare.fails ? -1 : result.median ?? Number.MAX_VALUE;
    let best;
    for (const result of members) {
        if (result.target === target && (!best || rank(result) < rank(best))) best = result;
    }
    return best;
}

const deviceOrder = {};
let chosenReference = run.targets.find(target => target.is_baseline);

function devicesView(shown, redraw) {
    const targets = run.targets.filter(target => shown.some(result => result.target === target));
    if (targets.length < 2) return false;
    const reference = Math.max(0, targets.indexOf(chosenReference));
    const ran = [...grouped(shown, result => result.id).values()].filter(members => members.some(result => !result.isRefused));
    if (ran.length === 0) return false;
    const cases = ran.map(members => ({
        label: members[0].label, count: members[0].count, members,
        on: targets.map(target => standingFor(target, members)),
    }));
    const timed = targets.map((_, index) => index).filter(index => cases.some(item => item.on[index]?.median > 0));
    const common = timed.length === 0 ? [] : cases.filter(item => timed.every(index => item.on[index]?.median > 0));
    const sum = term => common.reduce((total, item) => total + term(item), 0);
    const total = index => sum(item => item.on[index].median * item.count);

    const columns = targets.flatMap((target, index) => {
        const relative = item => positive(item.on[index]?.median / item.on[reference]?.median);
        const compared = timed.includes(index) && timed.includes(reference);
        const time = {
            header: target.label, value: item => item.on[index]?.median, text: duration,
            otherwise: item => item.on[index]?.outcome ?? "-",
            tone: ({ on }) => on[index]?.median > 0 && !on[index].rare.fails ? "" : on[index]?.tone,
            total: timed.includes(index) ? duration(total(index)) : "",
        };
        return index === reference || !compared ? [time] : [time, {
            header: `${target.label} / ${targets[reference].label}`, value: relative, text: ratio,
            tone: item => relative(item) < 0.95 ? "good" : relative(item) > 1.05 ? "warning" : "faint",
            total: ratio(total(index) / total(reference)),
            mean: ratio(Math.exp(sum(item => Math.log(relative(item))) / common.length)),
        }];
    });
    const footer = common.length === 0 ? [] : [
        column => column === caseColumns[0] ? `total of ${counted(common.length, "case")} timed on all, weighted by count` : column.total,
        column => column === caseColumns[0] ? "geometric mean" : column.mean,
    ];
    const chooser = menu("reference", targets.map(target => [target, target.label]), targets[reference], target => {
        chosenReference = target;
        redraw();
    });
    return element("div", {},
        timed.length > 1 && element("div.controls", {}, "Times relative to", chooser,
                                    element("span.faint", {}, "Below 1 is faster. Each column takes its fastest implementation.")),
        sortableTable(cases, [...caseColumns, ...columns], deviceOrder, item => item.members.map(resultCard), footer));
}
