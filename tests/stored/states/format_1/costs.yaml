costs:
  well: {wait: 0, treat: 2}
  sick: {wait: 10, treat: 1}
constraints:
  beds: {sum: {treat: hours}, at_most: 10, per: [day:day, ward], price: 0, hard: true}
