params: {fee: 5}
costs:
  ok: {pass: 0, check: fee}
  fraud: {pass: amount, check: fee}
