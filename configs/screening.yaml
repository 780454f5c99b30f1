# A textbook problem: a test's likelihoods, and the share of people who are sick.
# Goes with sample_data/screening_likelihoods.csv and --scores likelihood.
costs:
  well: {wait: 0,   treat: 5}
  sick: {wait: 100, treat: 10}

priors:
  deploy: {well: 0.97, sick: 0.03}
