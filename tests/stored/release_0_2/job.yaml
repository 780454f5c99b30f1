costs: costs.yaml
prob: {fraud: p}
label: y
