# What to do about a breast tumour. Goes with sample_data/breast_cancer_*.csv.
# The figures are made-up units of harm, not medical advice.

# costs[true class][action]
costs:
  benign:    {discharge: 0,  follow_up: 1,  biopsy: 4}
  malignant: {discharge: 50, follow_up: 15, biopsy: 2}
