"""The terminal's renderer is in `formats`."""

from bayescost_cli.report.formats.terminal import render_terminal

__all__ = ["render_terminal"]
