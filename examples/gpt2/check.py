"""Holds the example, whose path is the argument, to the reference. The device is WAVEKIT_DEVICE, or cpu."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tiny_model

EXAMPLE = sys.argv[1]


class Generation(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.cache = self.folder / "cache"
        self.weights = tiny_model.write(self.folder)

    def run_example(self, *numbers: int) -> subprocess.CompletedProcess[str]:
        environment = {"WAVEKIT_DEVICE": "cpu", **os.environ, "WAVEKIT_CACHE_DIR": str(self.cache)}
        command = [EXAMPLE, str(self.folder), *map(str, numbers)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def expect_reference(self, prompt: list[int], count: int) -> list[int]:
        result = self.run_example(count, *prompt)
        self.assertEqual(result.returncode, 0, result.stderr)
        tokens = [int(word) for word in result.stdout.split()]
        self.assertEqual(tokens, tiny_model.generate(self.weights, prompt, count))
        return tokens

    def expect_refusal(self, cause: str, *numbers: int) -> None:
        result = self.run_example(*numbers)
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr)

    def test_tokens_are_right_and_only_the_first_compiles(self) -> None:
        self.expect_reference([7], 1)
        compiled = set(self.cache.rglob("*"))
        self.assertTrue(compiled)
        tokens = self.expect_reference([3, 100, 41], tiny_model.POSITIONS - 2)
        self.assertGreater(len(set(tokens)), 5)
        self.assertEqual(set(self.cache.rglob("*")), compiled)

    def test_bad_input_is_refused(self) -> None:
        self.expect_refusal("a token must be", 1, tiny_model.VOCABULARY)
        self.expect_refusal("a token must be", 0, 0, tiny_model.VOCABULARY)
        self.expect_refusal("the count must be", tiny_model.POSITIONS + 1, 0)
        config = self.folder / "config.json"
        settings = config.read_text()
        for wrong, cause in ((1.5, "no integer n_layer"), (0, "n_layer must be a positive number")):
            config.write_text(json.dumps(json.loads(settings) | {"n_layer": wrong}))
            self.expect_refusal(cause, 1, 0)
        config.write_text(settings)
        file = self.folder / "model.safetensors"
        file.write_bytes(file.read_bytes()[:5000])
        self.expect_refusal("inside model.safetensors", 1, 0)
        file.write_bytes(file.read_bytes()[:20])
        self.expect_refusal("ends inside its header", 1, 0)
        file.unlink()
        self.expect_refusal("cannot read", 1, 0)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
