# A review desk with so many minutes a day. Goes with sample_data/desk.csv; the figures are made up.
currency: EUR
params: {shift: 200}
costs:
  ok:    {approve: 0,      review: 0.3 * minutes, block: 5 + 0.1 * amount}
  fraud: {approve: amount, review: 0.3 * minutes, block: 0}
observed: [approve, review]   # nobody learns whether a blocked payment was a fraud
constraints:
  desk: {sum: {review: minutes}, at_most: shift, per: ts:day, hard: true}
