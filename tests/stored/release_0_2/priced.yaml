# bayescost price: made from "rows.csv" with --prob fraud=p
# bayescost price: 900 rows, taken as 3 days
params: {fee: 5}
costs:
  ok: {pass: 0, check: fee}
  fraud: {pass: amount, check: fee}
constraints:
  desk: {sum: {check: 1}, at_most: 25, per: [ts:day, region], price: {North: 11.05, south: 9.59, "*": 10.35}}
