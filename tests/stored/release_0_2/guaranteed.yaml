# bayescost price: made from "rows.csv" with --prob fraud=p --label y
# bayescost price: 900 rows, taken to be like later ones
params: {fee: 5}
costs:
  ok: {pass: 0, check: fee}
  fraud: {pass: amount, check: fee}
constraints:
  missed: {mean: truth == "fraud", among: action == "pass", at_most: 10%, confidence: 95%, price: 6.44, aim: 0%}
