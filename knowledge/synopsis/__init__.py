"""A version's pathway on one page, for a department to sign off.

`outline` words the stages, guards, tests and laws. `turning_advice` finds the probabilities at which the advice for one
invented reference patient changes, and `threshold_table` lays them out. `thresholds` does the like for many drawn
patients, and solves for the costs that give the thresholds that an admin has typed.
"""
