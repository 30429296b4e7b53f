// The page from top to bottom, and the filter that all views below the failures share.

function pageHeader() {
    const facts = [
        `aclbench ${run.version} (${run.build_type})`, run.started, `seed ${run.seed}`, counted(run.threads, "thread"),
        `${run.cache} cache`, run.shard.count > 1 && `shard ${run.shard.index}/${run.shard.count}`,
        ...Object.entries(run.machine).filter(([, value]) => value !== false)
            .map(([name, value]) => `${name === "kernel" ? "Linux" : name} ${value}`),
    ];
    const leftOut = run.failures_left_out + run.others_left_out;
    return element("header", {},
        element(run.good ? "h1.good" : "h1.bad", {}, run.conclusion),
        element("p", {}, element("code", {}, run.command)),
        element("p.faint", {}, facts.filter(Boolean).join(" \u00b7 ")),
        run.targets.map(target => element("p.faint", {}, legendKey(colourOf(target), target.backend),
                                          target.device, !["", "host"].includes(target.driver) && `, driver ${target.driver}`,
                                          target.library_version !== "" && `, library ${target.library_version}`,
                                          target.is_baseline && " \u00b7 the baseline")),
        run.caveats.map(caveat => element("p.warning", {}, caveat)),
        leftOut > 0 && element("p.warning", {}, `The last ${counted(leftOut, "result")}, of which ${whole(run.failures_left_out)} ` +
                                                "failed, did not fit in this page. The totals and results.csv have all."));
}

/** Calls `onChange` with the results that match. Every word must occur, a "quoted phrase" whole, and -word not. */
function filterBar(onChange) {
    const tests = new Map();
    const tally = element("span.faint", { id: "tally" }, counted(results.length, "result"));
    const apply = (name, test) => {
        tests.set(name, test);
        const shown = [...tests.values()].reduce((kept, each) => kept.filter(each), results);
        tally.textContent = `${whole(shown.length)} of ${counted(results.length, "result")}`;
        onChange(shown);
    };
    const search = element("input", { type: "search", ariaLabel: "search",
                                      placeholder: 'Filter: nhwc f16 "stride: 2" -padding' });
    let pause;
    search.oninput = () => {
        const terms = [...search.value.toLowerCase().matchAll(/(-?)(?:"([^"]*)"?|(\S+))/g)];
        document.body.ariaBusy = true;
        clearTimeout(pendingSections);
        clearTimeout(pause);
        pause = setTimeout(() => apply("search", result =>
            terms.every(([, minus, phrase, word]) => result.words.includes(phrase ?? word) !== (minus === "-"))), 150);
    };
    const facet = (name, valueOf) => {
        const groups = [...grouped(results, valueOf)].map(([value, members]) => [value, `${value} (${whole(members.length)})`]);
        return groups.length > 1 && menu(name, [[null, `every ${name}`], ...groups], null,
                                         chosen => apply(name, result => chosen === null || valueOf(result) === chosen));
    };
    return element("div.controls", { id: "filters" }, search, facet("status", result => result.outcome),
                   facet("backend", result => result.target.label), facet("operator", result => result.op), tally);
}

/** A section that hides while its view has nothing to show. */
function viewSection(id, title, view) {
    const section = element("section", { id });
    section.show = shown => {
        const content = view(shown, () => section.show(shown));
        section.hidden = !content;
        section.replaceChildren(element("h2", {}, title), content || "");
    };
    return section;
}

const sections = run.settings.model ? [
    viewSection("models", "Whole inferences", modelsView),
    viewSection("operators", "Totals by operator", operatorsView),
    viewSection("slowest", "Slowest layers", slowestView),
    viewSection("results", "Layers", layersView),
    viewSection("transfers", "Transfers and copies", transfersView),
] : [
    viewSection("devices", "Side by side", devicesView),
    viewSection("results", "Results", resultsView),
    viewSection("roofline", "Roofline", rooflineView),
    viewSection("sweep", "Against a swept key", sweepView),
    viewSection("refused", "Refused or skipped", refusedView),
];

// A section at a time, so that typing and scrolling go on between them in a large run.
let pendingSections;
function showResults(shown, [first, ...rest] = sections) {
    clearTimeout(pendingSections);
    first.show(shown);
    document.body.ariaBusy = rest.length > 0;
    if (rest.length > 0) pendingSections = setTimeout(showResults, 0, shown, rest);
}

document.title = `aclbench: ${visible(run.conclusion)}`;
document.getElementById("summary").open = false;
document.body.prepend(element("main", {}, pageHeader(), firstWrongSection(), failuresSection(),
                              element("div", { style: "margin-top: 20px" }, filterBar(showResults), sections)));
showResults(results);
