# The payments again, with a team that cannot review every case that would pay.
currency: EUR

params: {fee: 4, lost_sale: 0.1}

costs:
  ok:    {approve: 0,      review: fee, block: 5 + lost_sale * amount}
  fraud: {approve: amount, review: fee, block: 0}

limits:
  review: 200       # rows
  block: 1%         # of all rows, rounded down

allow:
  block: tier != "gold"
