"""The risk report: rows are counted into a tally, summarized as figures, put into words and rendered.

Each subject is a file or folder of `topics/`, and has a line or two in each of these that it needs:
`counting.py` for its sums, `schema.py` for its keys, `summary.py` for its figures, `sections.py` for its
words, and `merging/settings.py` for what it records that is no sum.
"""
