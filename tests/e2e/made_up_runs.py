"""Results files with chosen contents, for the tests of what reads them."""

import json
import math
import random
import subprocess

from conftest import BUILD, PROGRAM

STAND_IN = BUILD / "tests" / "report" / "libstand_in_plugin.so"


def timing(median, noise=0.002, probes=(1.0, 1.0), seed=0, **fields):
    """`probes` are the times of the compute and memory probes, relative to their usual ones."""
    dice = random.Random(seed)
    samples = [median * math.exp(dice.gauss(0, noise)) for _ in range(20)]
    time = {"median_ns": median, "ci_low_ns": median / (1 + noise), "ci_high_ns": median * (1 + noise),
            "min_ns": min(samples), "samples_ns": samples, "gflops": 8e4 / median, "gbps": 2e4 / median,
            "roofline": 800 / median, "peak_gflops": 100, "peak_gbps": 50}
    if probes:
        time.update(compute_probe_ns=5e4 * probes[0], memory_probe_ns=9e4 * probes[1])
    return {**time, **fields}


def result(number, median=None, **fields):
    record = {"type": "case", "id": f"{number:016x}", "name": "", "count": 1,
              "case": {"op": "matmul", "m": number, "n": 8, "k": 8}, "title": f"matmul m {number}", "backend": "cpu",
              "device": "chip", "impl": "tiled", "status": "pass", "detail": "",
              "repro": f"aclbench run --case '{{op: matmul, m: {number}, n: 8, k: 8}}'",
              "accuracy": {"max_abs": 1e-6, "max_rel": 1e-6, "max_ulp": 4, "bound_used": 0.1}}
    if median:
        record["time"] = timing(median, seed=number)
    return {**record, **fields}


def write_run(folder, results, complete=True, **fields):
    devices = [{"backend": backend, "device": device, "driver": "1", "kind": "gpu" if "GPU" in device else "cpu",
                "selector": backend}
               for backend, device in dict.fromkeys((record["backend"], record["device"]) for record in results)]
    header = {"type": "run", "format": 1, "version": "0.1.0", "build_type": "Release", "command": "aclbench run",
              "started": "2026-01-01T00:00:00Z", "seed": 0, "threads": 1, "devices": devices, **fields}
    lines = [header, *results] + [{"type": "end", "cases": len(results)}] * complete
    folder.mkdir()
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def write_large_run(folder, cases):
    """Each case is timed on two backends, and one in a hundred fails on the second."""
    def template(**fields):
        return json.dumps(result(0, id="%(id)016x", title="matmul m %(m)d n %(n)d k 8",
                                 case={"op": "matmul", "m": "%(m)d", "n": "%(n)d", "k": 8},
                                 repro="aclbench run --case '{op: matmul, m: %(m)d, n: %(n)d, k: 8}'", **fields)
                          ).replace('"%(m)d"', "%(m)d").replace('"%(n)d"', "%(n)d").replace('"%(ns)d"', "%(ns)d") + "\n"

    time = timing(1000, median_ns="%(ns)d", ci_low_ns="%(ns)d", ci_high_ns="%(ns)d", samples_ns=["%(ns)d"] * 20)
    on_cpu, on_gpu = template(time=time), template(time=time, backend="opencl", device="GPU")
    failed = template(backend="opencl", device="GPU", status="fail", reason="mismatch", detail="%(m)d values are wrong",
                      maps=[{"tensor": "dst", "rows": ["......X-"] * 40}])
    write_run(folder, [], complete=False)
    with open(folder / "results.jsonl", "a") as file:
        for index in range(cases):
            m, n = index % 1000 + 1, index // 1000 + 1
            file.write(on_cpu % {"id": index, "m": m, "n": n, "ns": 100 + m * n})
            file.write((failed if m % 100 == 0 else on_gpu) % {"id": index, "m": m, "n": n, "ns": 900 + m * n // 9})
        file.write(json.dumps({"type": "end", "cases": 2 * cases}) + "\n")
    return folder


def usage_of(*arguments, code=0):
    """The processor seconds and the peak bytes of one command. GNU time keeps Python's own pages out of the peak."""
    done = subprocess.run(["/usr/bin/time", "--format=%U %S %M", PROGRAM, *arguments], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True)
    assert done.returncode == code, done.stderr
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes * 1024


# Each text, and how it must show.
HOSTILE_TEXTS = {
    **{text: text for text in [
        "</script><script>window.planted = 1</script>", "<!--<script>", '"><img src=x onerror="window.planted = 1">',
        "=1+1", "+1", "-1", "@SUM(A1)", 'a,"b";=2', "]]> &amp; <b>bold</b>", "| `code` *a* _b_ ~~c~~ [d](e) \\|",
        "```", "# title", "1. item", "> quote", "www.example.invalid", "it's $(touch planted) `touch planted`",
        "__proto__", "caf\u00e9 \u65e5\u672c"]},
    "\t=1\r\x1b[2J\x00": "\\x09=1\\x0d\\x1b[2J\\x00",
    "a\u202eb\x85": "a\\u202eb\\u0085",
}


def hostile_run(folder, texts=HOSTILE_TEXTS):
    """For each text, a failed and a timed result that have it in every field that a user can fill."""
    results = []
    for number, text in enumerate(texts):
        fields = dict.fromkeys(["name", "title", "backend", "device", "impl", "detail", "repro"], text)
        fields["case"] = {"op": "matmul", "m": number, text: text}
        results += [result(2 * number, status="fail", maps=[{"tensor": text, "rows": [text]}], **fields),
                    result(2 * number + 1, 1000, **fields)]
    return write_run(folder, results, warnings=list(texts), command=next(iter(texts)), machine=dict(zip(texts, texts)))
