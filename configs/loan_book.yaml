# Lending within a budget and a bad rate. Goes with sample_data/loans.csv; the figures are made up.
currency: EUR
params: {budget: 3000000, lost: 0.6}   # 60% of a bad loan is never repaid
costs:                                 # a gain is a negative cost
  good: {approve: -rate * amount, decline: 0}
  bad:  {approve: lost * amount,  decline: 0}
constraints:
  lent:     {sum: {approve: amount}, at_most: budget}
  bad_rate: {mean: truth == "bad", among: action == "approve", at_most: 5%}
