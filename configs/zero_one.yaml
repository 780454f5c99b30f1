# Every error costs 1, so the rule picks the likeliest class and the mean cost is the error rate.
# Goes with sample_data/breast_cancer_scores.csv.
classes: [benign, malignant]
costs: zero-one
