# Whom to send a catalogue. Goes with sample_data/shoppers.csv; the figures are made up.
truth: number
currency: EUR
params: {margin: 0.3, postage: 1.2}
costs:
  none: -margin * truth
  mail: postage - margin * truth
