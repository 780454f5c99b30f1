# Net benefit (Vickers and Elkin, 2006): sweep t for a decision curve. See docs/recipes/decision-curve.md.
# The classes are 0 and 1; rename them to match your labels.
params:
  t: 0.1    # the risk at which treating and waiting are equally good

# A case that is treated gains 1, and a needless treatment costs the odds of t.
costs:
  0: {wait: 0, treat: t / (1 - t)}
  1: {wait: 0, treat: -1}
