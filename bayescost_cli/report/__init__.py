"""The risk report: rows are counted into a tally, summarized as figures, put into words and rendered.

Each subject is one `Topic` in `topics/`, with its sums, keys, figures and words. `contents.py` lists them.
"""
