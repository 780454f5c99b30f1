"""Rewrites the generated parts of the manual, and the outputs in it that are no longer true.

Pages may be named, as in `python -m docs.refresh start.md`.
"""

import sys
import tempfile
from pathlib import Path

from docs import generated
from docs.pages import PAGES, run_examples, scratch_copy

for page in (page for page in PAGES if page.name in sys.argv[1:] or not sys.argv[1:]):
    if page in generated.WRITERS:
        page.write_text(generated.fresh(page))
    with tempfile.TemporaryDirectory() as folder:
        stale = [each for each in run_examples(page, scratch_copy(Path(folder))) if not each.is_true]
    text = page.read_text()
    for example in reversed(stale):
        text = text[: example.start] + example.renewed + text[example.start + len(example.shown) :]
    page.write_text(text)
