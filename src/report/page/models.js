// A model's run: its whole inferences, its layers, and where the time goes.

const wholeModels = results.filter(result => result.rare.model);
const underTest = item => run.targets[item.rare.under_test] ?? item.target;
const sumOf = (items, term) => items.reduce((total, item) => total + (term(item) ?? 0), 0);
const transfers = wholeModels.flatMap(model => model.rare.model.transfers.map(transfer =>
    ({ ...transfer, rare: model.rare, median: positive(transfer.median_ns), op: transfer.from === transfer.to ? "(copy)" : "(transfer)" })));
const layersOf = shown => shown.filter(result => !result.rare.model);
const totalTimes = new Map([...grouped([...layersOf(results), ...transfers], underTest)]
    .map(([target, steps]) => [target, sumOf(steps, step => step.median)]));

const underTestColumn = { header: "under test", left: true, value: item => totalTimes.size > 1 ? underTest(item).label : undefined };
const timeColumns = [
    { header: "time", value: item => positive(item.median), text: duration },
    { header: "share", value: item => positive(item.median / totalTimes.get(underTest(item))),
      text: part => `${(100 * part).toFixed(1)}%` },
];
const resultColumnsNamed = (...headers) => resultColumns.filter(column => headers.includes(column.header));
const modelOrders = { models: {}, operators: { header: "time", direction: -1 }, slowest: {}, layers: {}, transfers: {} };

function firstWrongSection() {
    const firsts = [...grouped(layersOf(results).filter(result => result.rare.fails), underTest).values()];
    return run.settings.model === true && firsts.length > 0 &&
        element("section", { id: "first-wrong" }, element("h2", {}, "First wrong node"), firsts.map(([first]) => resultCard(first)));
}

function modelsView() {
    const placementOf = model => {
        const nodes = layersOf(results).filter(layer => underTest(layer) === underTest(model));
        return [...grouped(nodes, layer => layer.target.label)].map(([label, members]) => `${members.length} on ${label}`).join(", ");
    };
    const columns = [...resultColumnsNamed("case", "backend"), { header: "nodes", left: true, value: placementOf },
                     ...resultColumnsNamed("status", "time", "+/-", "GFLOP/s", "vs baseline")];
    return wholeModels.length > 0 && sortableTable(wholeModels, columns, modelOrders.models, resultCard);
}

function operatorsView(shown) {
    const steps = [...layersOf(shown), ...shown.length === results.length ? transfers : []];
    const totals = [...grouped(steps, step => `${step.rare.under_test} ${step.op}`).values()].map(members =>
        ({ op: members[0].op, rare: members[0].rare, members, median: sumOf(members, step => step.median) }));
    const columns = [{ header: "operator", left: true, value: total => total.op }, underTestColumn,
                     { header: "nodes", value: total => total.members.length }, ...timeColumns];
    return totals.length > 0 && sortableTable(totals, columns, modelOrders.operators,
                                              total => total.members.map(step => step.name ?? step.tensor).join(", "));
}

function slowestView(shown) {
    const most = 5;
    const slowest = [...grouped(layersOf(shown).filter(layer => layer.median > 0), underTest).values()]
        .flatMap(layers => layers.length > most ? sortedBy(layers, layer => layer.median, -1).slice(0, most) : []);
    const columns = [...resultColumnsNamed("case"), underTestColumn, ...resultColumnsNamed("backend"), ...timeColumns];
    return slowest.length > 0 && sortableTable(slowest, columns, modelOrders.slowest, resultCard);
}

function layersView(shown) {
    const columns = [...resultColumnsNamed("case"), underTestColumn, ...resultColumnsNamed("backend", "impl", "status"),
                     ...timeColumns, ...resultColumnsNamed("GFLOP/s", "GB/s", "max abs", "of bound")];
    const details = layer => [element("p.faint", {}, `It covers ${texts[layer.rare.nodes]}.`), resultCard(layer)];
    return layersOf(shown).length > 0 && explained(sortableTable(layersOf(shown), columns, modelOrders.layers, details));
}

function transfersView() {
    const columns = [
        { header: "tensor", left: true, value: transfer => transfer.tensor }, underTestColumn,
        { header: "from", left: true, value: transfer => transfer.from },
        { header: "to", left: true, value: transfer => transfer.from === transfer.to ? "another layout" : transfer.to },
        { header: "size", value: transfer => transfer.bytes, text: bytes => inUnits(bytes, ["B", "kB", "MB", "GB"]) },
        ...timeColumns,
    ];
    return transfers.length > 0 &&
        sortableTable(transfers, columns, modelOrders.transfers, transfer => counted(transfer.bytes, "byte"));
}
