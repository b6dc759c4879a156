"""C examples run over the stand-in, inside context.c. nvcc also compiles those that are CUDA's."""

import os
import re

from manual import BUILD, HERE, ROOT, blocks, each, run

INCLUDES = [f"-I{HERE}", f"-I{ROOT}/include", "-isystem", os.environ["SMLANE_CUDA_HEADERS"]]
WARNINGS = ["-Wall", "-Wextra", "-Wno-unused-variable", "-Werror"]
LIBRARIES = ["tests/docs/libdocs_context.a", "libsmlane.so", "tests/fake/lib/libcuda.so.1"]
LAUNCH = re.compile(r"(\w+)<<<(.*?)>>>\(.*?\);")

# What goes around an example, by the first of these calls that it makes.
CONTEXTS = {
    "smlane_open": "{}",
    "smlane_tune": """cudaGraph_t frame = make_graph(), step = make_graph();
        #define smlane_tune tune_briefly
        {}""",
    # The stand-in's kernels cannot end a loop, so its condition starts at 0.
    "smlane_condition_add": """open_lanes();
        #define smlane_condition_create(a, b, initial, c) smlane_condition_create(a, b, 0, c)
        cudaStream_t stream = begin_capture();
        {}
        bind_capture(stream);""",
    "": "open_lanes(); {}",
}


def located(block):
    return f'\n#line {block.line} "{block.page}"\n{block.text}'


def in_context(block):
    context = next(text for call, text in CONTEXTS.items() if call in block.text)
    return context.format("{" + located(block) + "}")


@each("block", blocks("c"))
def test_an_example_runs(block, tmp_path):
    body = LAUNCH.sub(r"launch(\1, \2);", in_context(block))
    source = f'#include "context.h"\nvoid example(void) {{\n{body}\n}}\n'
    (tmp_path / "example.c").write_text(source, encoding="utf-8")
    linking = [*(BUILD / library for library in LIBRARIES), f"-Wl,-rpath,{BUILD}"]
    run(os.environ["CC"], "-std=c23", *WARNINGS, *INCLUDES, "example.c", *linking, cwd=tmp_path)
    printed = run(tmp_path / "a.out")
    for promised in re.findall(r"puts\(.*\); /\* (.*) \*/", block.text):
        assert promised in printed.splitlines()


# nvcc 13.0's default, and its newest.
@each("standard", ["c++17", "c++20"])
def test_kernels_and_launches_compile(standard, tmp_path):
    launches = [block for block in blocks("c") if "<<<" in block.text]
    parts = ['#include "context.h"', *map(located, blocks("cuda"))]
    parts += [f"void example_{i}() {{\n{in_context(one)}\n}}" for i, one in enumerate(launches)]
    (tmp_path / "examples.cu").write_text("\n".join(parts), encoding="utf-8")
    options = (f"-std={standard}", "-Werror=all-warnings", *INCLUDES)
    run(os.environ["NVCC"], "-c", *options, "examples.cu", cwd=tmp_path)
