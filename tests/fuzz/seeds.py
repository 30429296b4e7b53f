"""Writes each parser's first inputs. Usage: seeds.py FOLDER"""

import pathlib
import re
import sys

import numpy

ROOT = pathlib.Path(__file__).resolve().parents[2]


def seeds():
    for path in sorted((ROOT / "configs").glob("*.yaml")):
        yield "sweep", path.read_text()
    for path in sorted((ROOT / "tests" / "e2e").glob("*.py")):
        source = re.sub(r'"\n +"', "", path.read_text())
        yield from (("sweep", f"{{{keys}}}") for keys in re.findall(r'"\{?(op: [^"]*?)\}?"', source))
        yield from (("descriptors", line) for line in re.findall(r"""["'](\w*ic\d\w+)""", source))
    yield "descriptors", '--reset # note\ng2mb1_ic4oc4_ih9oh5kh3sh2dh0ph1_iw7kw1_n"name*3"\n'
    for expression in ("src_shape0 * (kernel_h + 1) / 2 % 3 - -1", "min(1.5e3, 2) << 2 | 7 & ~3 ^ 1",
                       "layout == 'nchw' && !has_bias || group >= 2 ? ceil_div(9, 4) : round_up(3, 8)",
                       "-DN=${src_shape[1]} ${max(out_channels, 9223372036854775807) + 1}"):
        yield from (("expression", expression + " " * spaces) for spaces in range(4))
    for path in sorted(ROOT.glob("tests/fixtures/*.jsonl")):
        yield "results", path.read_text()


def main():
    folder = pathlib.Path(sys.argv[1])
    for index, (parser, text) in enumerate(seeds()):
        (folder / parser).mkdir(parents=True, exist_ok=True)
        (folder / parser / f"seed{index}").write_text(text)
    (folder / "npy").mkdir(exist_ok=True)
    for code in ("<f2", ">f4", "<f8", "u1", ">i2", "<u4", "<i8", "?"):
        for order in "CF":
            numpy.save(folder / "npy" / f"seed{code[1:]}{order}",
                       numpy.array([[0, 1, 2], [3, 4, 5]], code, order=order))


if __name__ == "__main__":
    main()
