"""The manual's C compiles as C99 and as C++. The arguments are the two compilers."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/c-interface.md", "docs/serving.md"]
COMPILERS = [[sys.argv[1], "-xc", "-std=c99"], [sys.argv[2], "-xc++", "-std=c++11"]]

# What a fragment may use without declaring it.
GIVEN = """#include <wavekit_dlpack.h>
wk_context *context; wk_plan *plan; DLManagedTensor *managed;
wk_tensor x, y, g, u, slope, pooled, joined, logits, best, ids, order, *parts;
void *stream, *workspace, **data;
wk_status queue_step(void *user, void *stream); int model;
size_t part_count; int64_t heads, longest, length;
"""


def complaint(compiler: list[str], snippet: str) -> str:
    source = snippet if "#include" in snippet else f"{GIVEN}void fragment(void) {{\n{snippet}}}\n"
    command = [*compiler, "-pedantic-errors", "-fsyntax-only", f"-I{ROOT / 'include'}", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    return result.stderr if result.returncode else ""


class Snippets(unittest.TestCase):
    def test_a_compound_literal_is_seen(self) -> None:
        snippet = "wk_concat(context, (wk_tensor[]){x, g}, 2, 0, &y, stream);"
        self.assertEqual([bool(complaint(compiler, snippet)) for compiler in COMPILERS], [False, True])

    def test_every_snippet_compiles(self) -> None:
        for page in PAGES:
            snippets = re.findall(r"```c\n(.*?)```", (ROOT / page).read_text(), re.S)
            self.assertTrue(snippets, page)
            for snippet in snippets:
                for compiler in COMPILERS:
                    with self.subTest(page, snippet=snippet, compiler=compiler):
                        self.assertEqual(complaint(compiler, snippet), "")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
