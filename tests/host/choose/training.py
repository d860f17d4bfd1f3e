"""train.py keeps made-up times out of the library's model, and names a sweep's faults."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TRAIN = Path(__file__).resolve().parents[3] / "gen/picker/train.py"
SYNTHETIC = Path(sys.argv[1])


def complaint(sweep: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sweep.jsonl"
        path.write_text(sweep)
        return subprocess.run([sys.executable, "-B", TRAIN, path], capture_output=True, text=True).stderr


class Training(unittest.TestCase):
    def test_a_synthetic_sweep_is_never_shipped(self) -> None:
        self.assertIn("cannot train the library's own model", complaint(SYNTHETIC.read_text()))

    def test_a_line_that_was_cut_off_is_named(self) -> None:
        self.assertIn("sweep.jsonl, line 282", complaint(SYNTHETIC.read_text()[:-20]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
