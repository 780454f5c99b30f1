# How many to bake. Goes with sample_data/bakery.csv; the figures are made up.
truth: number
currency: EUR
params: {margin: 2, waste: 0.5}   # for each missed sale, and for each leftover
actions: 0:150:1                  # from 0 to 150, in steps of 1
costs: margin * max(truth - action, 0) + waste * max(action - truth, 0)
