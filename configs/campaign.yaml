# Offers within a budget, and one for each household.
# Goes with sample_data/campaign.csv; the figures are made up.
currency: EUR

params: {letter: 0.8, phone: 4, budget: 2000}

# Nobody buys unasked. A call wins every keen customer, and a letter four in ten.
costs:
  cold: {none: 0, mail: letter,               call: phone}
  keen: {none: 0, mail: letter - 0.4 * value, call: phone - value}

constraints:
  spend:     {sum: {mail: letter, call: phone}, at_most: budget}
  one_offer: {sum: action != "none", at_most: 1, per: household}
