"""Rewrites the command reference, and the outputs in the manual that are no longer true.

Pages may be named, as in `python -m docs.refresh report.md`.
"""

import sys
import tempfile
from pathlib import Path

from docs import doubts, reference
from docs.pages import PAGES, run_examples, scratch_copy

for page in (page for page in PAGES if page.name in sys.argv[1:] or not sys.argv[1:]):
    with tempfile.TemporaryDirectory() as folder:
        work = scratch_copy(Path(folder))
        if page == reference.PATH:
            page.write_text(reference.reference(work))
        if page == doubts.PATH:
            page.write_text(doubts.page())
        text = page.read_text()
        for example in reversed([example for example in run_examples(page, work) if not example.is_true]):
            if "...\n" in example.shown:
                print(f"{page.name}: shorten the new output of: {example.command}")
            text = text[: example.span[0]] + example.printed + text[example.span[1] :]
        page.write_text(text)
