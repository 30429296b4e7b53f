// A scatter plot on a canvas, which takes 100,000 points where SVG would not.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const palette = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"];
const colourOf = target => palette[run.targets.indexOf(target) % palette.length];

function extentOf(values) {
    return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

// A scale is {title, place, ticks, text}, where `place` maps a value into 0 to 1.

function logScale(title, values, text) {
    const [least, most] = extentOf(values).map(Math.log10);
    const margin = Math.max(0.1, (most - least) * 0.05);
    const [low, high] = [least - margin, most + margin];
    const steps = high - low > 3.5 ? [1] : high - low > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
    const ticks = [];
    for (let power = Math.floor(low); power <= high; ++power) ticks.push(...steps.map(step => step * 10 ** power));
    return { title, text, ticks, place: value => (Math.log10(value) - low) / (high - low) };
}

function linearScale(title, values, text) {
    const [least, most] = extentOf(values);
    const span = most - least || Math.abs(most) || 1;
    const power = 10 ** Math.floor(Math.log10(span / 8));
    const round = power * [1, 2, 5, 10].find(factor => power * factor >= span / 8);
    const step = values.every(Number.isInteger) ? Math.max(1, round) : round;
    const ticks = Array.from({ length: 10 }, (_, index) => (Math.ceil(least / step) + index) * step);
    return { title, text, ticks, place: value => 0.04 + 0.92 * (value - least) / span };
}

/** Its values are indexes into `labels`. */
function categoryScale(title, labels) {
    const text = index => labels[index].length > 26 ? `${labels[index].slice(0, 25)}\u2026` : labels[index];
    return { title, text, ticks: labels.map((_, index) => index), place: index => (index + 0.5) / labels.length };
}

function drawAxes(pen, area, xScale, yScale) {
    const inside = scale => scale.ticks.filter(tick => scale.place(tick) >= 0 && scale.place(tick) <= 1);
    pen.fillStyle = colour("rule");
    const labels = [];
    let taken = -Infinity;
    for (const tick of inside(xScale)) {
        const x = area.x(tick);
        if (x < taken) continue;
        const text = visible(xScale.text(tick));
        const half = pen.measureText(text).width / 2;
        if (x - half < taken) continue;
        taken = x + half + 10;
        pen.fillRect(Math.round(x), area.top, 1, area.bottom - area.top);
        labels.push([text, x, area.bottom + 12, "center"]);
    }
    for (const tick of inside(yScale)) {
        pen.fillRect(area.left, Math.round(area.y(tick)), area.right - area.left, 1);
        labels.push([yScale.text(tick), area.left - 6, area.y(tick), "right"]);
    }
    labels.push([visible(xScale.title), (area.left + area.right) / 2, area.bottom + 30, "center"], [yScale.title, 0, 8, "left"]);
    pen.fillStyle = colour("faint");
    for (const [text, x, y, align] of labels) {
        pen.textAlign = align;
        pen.fillText(text, x, y);
    }
}

function drawMarks(pen, area, points, lines) {
    pen.beginPath();
    pen.rect(area.left, area.top, area.right - area.left, area.bottom - area.top);
    pen.clip();
    pen.textAlign = "right";
    const labelled = [];
    for (const { path, target, dashed, label } of lines) {
        pen.strokeStyle = pen.fillStyle = colourOf(target);
        pen.globalAlpha = lines.length > 30 ? 0.3 : 0.8;
        pen.setLineDash(dashed ? [5, 4] : []);
        pen.beginPath();
        path.forEach(({ x, y }) => pen.lineTo(area.x(x), area.y(y)));
        pen.stroke();
        pen.globalAlpha = 1;
        if (!label) continue;
        const y = area.y(path.at(-1).y) - 8;
        const neighbours = labelled.filter(other => Math.abs(other.y - y) < 12);
        const right = Math.min(area.right - 4, ...neighbours.map(other => other.left - 10));
        labelled.push({ y, left: right - pen.measureText(visible(label)).width });
        pen.fillText(visible(label), right, y);
    }
    const radius = points.length > 2000 ? 1.5 : 3.5;
    const painted = new Map();
    pen.globalAlpha = 0.8;
    for (const point of points) {
        [point.left, point.top] = [area.x(point.x), area.y(point.y)];
        const pixel = Math.round(point.top) * 10000 + Math.round(point.left);
        if (painted.get(pixel) === point.result.target) continue;
        painted.set(pixel, point.result.target);
        pen.fillStyle = colourOf(point.result.target);
        pen.beginPath();
        pen.arc(point.left, point.top, radius, 0, 2 * Math.PI);
        pen.fill();
    }
}

/** A point is {x, y, result}, and a line {path, target, dashed?, label?}. A click on a point opens its result. */
function plot(caption, xScale, yScale, points, lines) {
    const canvas = element("canvas", { role: "img", ariaLabel: `${yScale.title} against ${xScale.title}` });
    const tip = element("div.tip", { hidden: true });
    const opened = element("div");
    new ResizeObserver(() => {
        const [width, height] = [canvas.clientWidth, canvas.clientHeight];
        if (width === 0) return;
        Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
        const pen = Object.assign(canvas.getContext("2d"), { font: "12px system-ui, sans-serif", textBaseline: "middle" });
        pen.scale(devicePixelRatio, devicePixelRatio);
        const area = { left: 64, right: width - 16, top: 22, bottom: height - 40 };
        area.x = value => area.left + xScale.place(value) * (area.right - area.left);
        area.y = value => area.bottom - yScale.place(value) * (area.bottom - area.top);
        drawAxes(pen, area, xScale, yScale);
        drawMarks(pen, area, points, lines);
    }).observe(canvas);

    const pointAt = ({ offsetX, offsetY }) => {
        let [nearest, distance] = [undefined, 12];
        for (const point of points) {
            const apart = Math.abs(point.left - offsetX) + Math.abs(point.top - offsetY);
            if (apart < distance) [nearest, distance] = [point, apart];
        }
        return nearest;
    };
    canvas.onmouseleave = () => { tip.hidden = true; };
    canvas.onmousemove = event => {
        const point = pointAt(event);
        tip.hidden = !point;
        if (!point) return;
        const { label, target, impl, median } = point.result;
        const part = point.result.time("roofline");
        tip.replaceChildren(element("p", {}, label), element("p", {}, `${target.label} (${impl}): ${duration(median)}`,
                                                             part > 0 && `, ${share(part)} of the roofline`));
        const side = point.left < canvas.clientWidth / 2 ? `left: ${point.left + 12}px` :
                                                           `right: ${canvas.clientWidth - point.left + 12}px`;
        tip.style = `top: ${point.top + 8}px; ${side}`;
    };
    canvas.onclick = event => {
        const point = pointAt(event);
        opened.replaceChildren(...point ? [resultCard(point.result)] : []);
    };
    const targets = run.targets.filter(target => points.some(point => point.result.target === target));
    return element("figure.plot", {}, canvas, tip,
                   element("figcaption", {}, targets.map(target => legendKey(colourOf(target), target.label)),
                           `${counted(points.length, "result")}. ${caption}`), opened);
}
