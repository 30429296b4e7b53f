// The run and its results, from the data that html_file.cpp writes.

const { run, rows, texts, keys } = JSON.parse(document.getElementById("data").textContent);
document.getElementById("data").remove();

/** One key of a case with one value. Cases that agree on it share the object. */
const settings = keys.map(([key, yaml, value], index) => ({ key, yaml, value, index }));

const figureIndexes = names => Object.fromEntries(names.map((name, index) => [name, index]));
const accuracyIndexes = figureIndexes(run.accuracy_figures);
const timingIndexes = figureIndexes(run.timing_figures);

/** One case on one backend, device and implementation. */
class Result {
    constructor([id, name, title, target, impl, status, rerun, settingIndexes, errors, times, rare]) {
        this.id = texts[id];
        this.name = texts[name];
        this.title = texts[title];
        this.target = run.targets[target];
        this.impl = texts[impl];
        this.status = texts[status];
        this.rerunStart = texts[rerun];
        this.settings = settingIndexes.map(index => settings[index]);
        this.errors = errors;
        this.times = times;
        this.rare = rare;
    }

    /** Figures go by their names in results.jsonl, and are undefined where the result has none. */
    error(name) { return this.errors ? this.errors[accuracyIndexes[name]] ?? 0 : undefined; }
    time(name) { return this.times ? this.times[timingIndexes[name]] ?? 0 : undefined; }

    get median() { return this.time("median_ns"); }
    get count() { return this.rare.count ?? 1; }
    get label() { return this.name ? `${this.name}: ${this.title}` : this.title; }
    get op() { return this.setting("op")?.yaml ?? ""; }
    get line() { return `{${this.settings.map(({ key, yaml }) => `${key}: ${yaml}`).join(", ")}}`; }
    get rerun() { return this.rare.whole_rerun ? this.rerunStart : `${this.rerunStart}'${this.line}'`; }
    get story() { return (this.rare.lines ?? []).map(index => texts[index]); }
    get badge() { return this.rare.badge ?? this.status; }
    get outcome() { return this.rare.reason ? `${this.badge} (${this.rare.reason})` : this.badge; }
    /** Whether no kernel ran the case, and the run does not fail because of that. */
    get isRefused() { return !this.rare.fails && ["unsupported", "invalid", "skipped"].includes(this.status); }
    get tone() { return this.rare.fails ? "bad" : this.badge === "pass" ? "good" : "warning"; }

    setting(key) { return this.settings.find(setting => setting.key === key); }

    /** What the search box looks through. */
    get words() {
        return this.searched ??= [this.id, this.label, this.line, this.target.backend, this.target.device, this.impl,
                                  this.outcome, texts[this.rare.nodes] ?? "", ...this.story].join("\n").toLowerCase();
    }
}

const results = rows.splice(0).map(row => new Result(row));

/** A Map from each key to its items, both in the order in which they first come. */
function grouped(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        groups.get(key)?.push(item) ?? groups.set(key, [item]);
    }
    return groups;
}
