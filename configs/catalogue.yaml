# Whom to send a catalogue. The outcome is what a customer spends, of which 30% is profit.
truth: number
currency: EUR
params: {margin: 0.3, postage: 1.2}
costs:
  none: -margin * truth
  mail: postage - margin * truth
