// Wording, and the parts that several sections use. Data only ever reaches the page as text nodes.

/** Spells out the characters that would act rather than show, as the terminal does. */
const visible = text => String(text).replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, letter => {
    const code = letter.charCodeAt(0);
    return code < 0x80 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
});

/** `element("p.faint", {title: "..."}, "text", child)`. Children that are false or undefined are left out. */
function element(tag, properties, ...children) {
    const [name, ...classes] = tag.split(".");
    const node = Object.assign(document.createElement(name), properties);
    node.classList.add(...classes.filter(Boolean));
    for (const child of children.flat()) {
        if (child !== false && child !== undefined) node.append(child instanceof Node ? child : visible(child));
    }
    return node;
}

/** `choices` holds [value, text] pairs. */
function menu(name, choices, chosen, onChange) {
    const options = choices.map(([value, text]) => element("option", { selected: value === chosen }, text));
    return element("select", { name, ariaLabel: name, onchange() { onChange(choices[this.selectedIndex][0]); } }, options);
}

const whole = count => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const legendKey = (fill, text) => element("span.key", {}, element("i", { style: `background: ${fill}` }), text);

function figure(number) {
    if (number === 0 || !Number.isFinite(number)) return String(number);
    const size = Math.abs(number);
    if (size < 1e-3 || size >= 1e7) return number.toExponential(2);
    return size >= 999.5 ? whole(Math.round(number)) : String(Number(number.toPrecision(3)));
}

function inUnits(number, units) {
    let unit = 0;
    for (; number >= 999.5 && unit + 1 < units.length; ++unit) number /= 1000;
    return `${figure(number)} ${units[unit]}`.trim();
}

const duration = ns => inUnits(ns, ["ns", "us", "ms", "s"]);
const share = part => `${part >= 0.0995 ? Math.round(100 * part) : Number((100 * part).toPrecision(2))}%`;
const ratio = times => `${times < 0.1 ? times.toPrecision(2) : times.toFixed(2)}x`;

/** Shows a long list a page at a time, so that the document stays small however large the run is. */
function paged(items, pageSize, showPage) {
    const bar = element("div.controls.pager");
    const lastPage = Math.max(0, Math.ceil(items.length / pageSize) - 1);
    const turnTo = page => {
        const first = page * pageSize;
        const shown = items.slice(first, first + pageSize);
        const button = (text, to) =>
            element("button", { disabled: to === page || to < 0 || to > lastPage, onclick: () => turnTo(to) }, text);
        showPage(shown);
        bar.hidden = lastPage === 0;
        bar.replaceChildren(button("First", 0), button("Previous", page - 1), button("Next", page + 1),
                            button("Last", lastPage),
                            `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(items.length)}`);
    };
    turnTo(0);
    return bar;
}

/** Rows without a value go last, whichever way the column is sorted. */
function sortedBy(items, valueOf, direction) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const pairs = items.map(item => [valueOf(item), item]);
    const known = pairs.filter(([value]) => value !== undefined);
    known.sort(([a], [b]) => a === b ? 0 : direction * (typeof a === "string" ? compare(a, b) : a - b));
    return known.concat(pairs.filter(([value]) => value === undefined)).map(([, item]) => item);
}

/**
 * A column is {header, value, text?, tone?, left?}; one with nothing to show is left out. `order` is the caller's, so
 * that it outlasts a change of filter. A click on a row opens `details(item)` below it.
 */
function sortableTable(items, allColumns, order, details, footer = []) {
    const textOf = (column, item) => {
        const value = column.value(item);
        return value === undefined ? column.otherwise?.(item) ?? "" : column.text?.(value, item) ?? value;
    };
    const columns = allColumns.filter(column => items.some(item => textOf(column, item) !== ""));
    const cell = (column, text, tone = "") => element(`td.${column.left ? "left" : ""}.${tone}`, {}, text);
    const rowOf = item => {
        let opened;
        const toggle = () => {
            if (opened?.isConnected) return opened.remove();
            row.after(opened = element("tr", {}, element("td", { colSpan: columns.length }, details(item))));
        };
        const row = element("tr.opens", { tabIndex: 0, onclick: toggle },
                            columns.map(column => cell(column, textOf(column, item), column.tone?.(item))));
        row.addEventListener("keydown", event => event.key === "Enter" && toggle());
        return row;
    };
    const headerOf = column => {
        const chosen = order.header === column.header;
        const onclick = () => {
            Object.assign(order, { header: column.header, direction: chosen ? -order.direction : 1 });
            draw();
        };
        const ariaSort = !chosen ? "none" : order.direction > 0 ? "ascending" : "descending";
        return element(column.left ? "th.left" : "th", { ariaSort }, element("button", { onclick }, column.header));
    };
    const frame = element("div");
    const draw = () => {
        const key = columns.find(column => column.header === order.header);
        const body = element("tbody");
        const table = element("table", {}, element("thead", {}, element("tr", {}, columns.map(headerOf))), body,
            element("tfoot", {}, footer.map(line => element("tr", {}, columns.map(column => cell(column, line(column) ?? ""))))));
        frame.replaceChildren(element("div.scrolls", {}, table),
                              paged(key ? sortedBy(items, key.value, order.direction) : items, 25,
                                    page => body.replaceChildren(...page.map(rowOf))));
    };
    draw();
    return frame;
}
