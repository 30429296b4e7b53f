// All about one result, and the list of those that fail.

const cellKinds = {
    X: ["wrong", "wrong"], W: ["written", "padding overwritten"], ".": ["right", "right"], "-": ["padding", "padding"],
};

function faultPicture([tensor, elementsPerColumn, rowsPerLine, lineIndexes]) {
    const lines = lineIndexes.map(index => texts[index]);
    const columns = Math.max(1, ...lines.map(line => line.length));
    const cellWidth = Math.max(1, Math.min(16, Math.floor(320 / columns)));
    const cellHeight = Math.max(3, Math.min(cellWidth, Math.floor(150 / lines.length)));
    const [gapX, gapY] = [cellWidth, cellHeight].map(size => size >= 5 ? 1 : 0);
    const canvas = element("canvas", { width: columns * cellWidth, height: lines.length * cellHeight, role: "img",
                                       ariaLabel: `Where ${texts[tensor]} is damaged` });
    const pen = canvas.getContext("2d");
    const legend = [];
    for (const [letter, [name, meaning]] of Object.entries(cellKinds)) {
        if (!lines.some(line => line.includes(letter))) continue;
        pen.fillStyle = colour(name);
        legend.push(legendKey(pen.fillStyle, meaning));
        lines.forEach((line, y) => [...line].forEach((cell, x) => {
            if (cell === letter) pen.fillRect(x * cellWidth, y * cellHeight, cellWidth - gapX, cellHeight - gapY);
        }));
    }
    const scale = elementsPerColumn * rowsPerLine === 1 ? "an element to a cell" :
        `a cell shows the worst of ${counted(rowsPerLine, "row")} by ${counted(elementsPerColumn, "element")}`;
    return element("figure", {}, canvas,
                   element("figcaption", {}, element("p", {}, `${texts[tensor]} in memory order, ${scale}`), legend));
}

function rerunLine(command) {
    const code = element("code", {}, command);
    const button = element("button", {}, "Copy");
    button.onclick = () => {
        getSelection().selectAllChildren(code);
        // Not navigator.clipboard, which a page that a CI server sends over plain HTTP does not have.
        button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    };
    return element("div.rerun", {}, code, button);
}

function measurementsOf(result) {
    const { liberties, tuning, omitted_checks: omitted } = result.rare;
    const times = [["median_ns", "median"], ["ci_low_ns", "95% from"], ["ci_high_ns", "to"], ["min_ns", "fastest"],
                   ["compile_ns", "compile"], ["configure_ns", "configure"], ["prepare_ns", "prepare"],
                   ["first_run_ns", "first run"]];
    return [
        times.filter(([name]) => result.time(name) > 0).map(([name, text]) => `${text} ${duration(result.time(name))}`).join(", "),
        liberties !== undefined && `declared liberties: ${texts[liberties]}`,
        tuning !== undefined && `tuned: ${texts[tuning]}`,
        omitted !== undefined && `left out: ${texts[omitted]}`,
    ].filter(Boolean);
}

function resultCard(result) {
    const { backend, device } = result.target;
    const where = `${backend}${["", "default", backend].includes(result.impl) ? "" : ` (${result.impl})`} on ${device}`;
    return element(result.rare.fails ? "article.card.fails" : "article.card", {},
        element("div.story", {},
            element("h3", {}, element(`span.${result.tone}`, {}, result.badge.toUpperCase()), " ", result.label, " ",
                    element("span.faint", {}, `[${where}]`)),
            result.story.map(line => element("p", {}, line)),
            measurementsOf(result).map(line => element("p.faint", {}, line)),
            result.rerun !== "" && rerunLine(result.rerun)),
        (result.rare.maps ?? []).map(faultPicture));
}

function failuresSection() {
    const failures = results.filter(result => result.rare.fails && !result.rare.model?.first_wrong);
    // A model's only wrong node has a section of its own.
    if (failures.length === 0 || (failures.length === 1 && failures[0].rare.nodes !== undefined)) return false;
    const kinds = [...grouped(failures, result => `${result.outcome}: ${result.op} on ${result.target.label}`)];
    kinds.sort((a, b) => b[1].length - a[1].length);
    // One of each kind comes first, so that a thousand copies of one fault do not hide another.
    const ranked = kinds.flatMap(([, members]) => members.map((result, rank) => [rank, result]));
    const mixed = ranked.sort((a, b) => a[0] - b[0]).map(([, result]) => result);

    const list = element("div");
    const show = chosen => {
        const cards = element("div");
        list.replaceChildren(cards, paged(chosen, 5, page => cards.replaceChildren(...page.map(resultCard))));
    };
    show(mixed);
    const choices = [[mixed, `all ${kinds.length} kinds`],
                     ...kinds.map(([kind, members]) => [members, `${whole(members.length)} ${kind}`])];
    return element("section", { id: "failures" },
                   element("h2", {}, `Failures: ${whole(failures.length + run.failures_left_out)}`),
                   kinds.length > 1 && element("div.controls", {}, menu("kind of failure", choices, mixed, show)), list);
}
