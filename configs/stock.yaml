# How many to bake. A missed sale loses its margin, and a leftover its ingredients.
truth: number
currency: EUR
params: {margin: 2, waste: 0.5}
actions: 0:150:1
costs: margin * max(truth - action, 0) + waste * max(action - truth, 0)
