# The cost depends only on the class that was missed, so the rule picks the largest cost × posterior.
# Goes with sample_data/breast_cancer_scores.csv.
miss_cost:
  benign: 1         # calling a benign tumour malignant
  malignant: 10     # calling a malignant tumour benign
