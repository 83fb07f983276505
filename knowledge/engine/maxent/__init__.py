"""From rules to the model of maximum entropy. Only this part of the engine needs scipy, and it is imported when used.

- `problem` turns each rule into a linear constraint on the cells of a junction tree, which `flat_tables` numbers. Those
  two define the words that the others use: row, entry, hit, cell, run and port.
- `solving` runs the fit. It minimises the `dual` by iterative `scaling`, then `lbfgs`, then `newton`, whose linear
  systems `curvature` solves.
- If that fails, the linear programs of `cone` find the impossible cells, or show that the rules conflict.
- `conflicts` finds a minimal conflicting set, helped by `certainties` and `links`, and `widening` proposes a repair.
- `entailment` gives the range that the rules alone allow for a query.
"""
