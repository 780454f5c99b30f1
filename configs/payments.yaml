# Approve, review or block a payment. Goes with sample_data/payments.csv; the figures are made up.
currency: EUR

params:
  fee: 4            # an analyst's time for one review, which finds out the truth
  lost_sale: 0.1    # the share of a blocked sale that we would have earned

# costs[true class][action]. `amount` is a column of the input.
costs:
  ok:    {approve: 0,      review: fee, block: 5 + lost_sale * amount}
  fraud: {approve: amount, review: fee, block: 0}

# Nobody learns whether a blocked payment was a fraud.
observed: [approve, review]
