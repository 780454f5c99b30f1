# A review desk with so many minutes a day in each region.
# Goes with sample_data/desk.csv; the figures are made up.
currency: EUR

lookups:
  shift: {north: 120, south: 90}    # minutes a day

costs:
  ok:    {approve: 0,      review: 0.3 * minutes, block: 5 + 0.1 * amount}
  fraud: {approve: amount, review: 0.3 * minutes, block: 0}

constraints:
  desk:
    sum: {review: minutes}
    at_most: shift[region]
    per: [ts:day, region]
