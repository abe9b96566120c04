"""Flow with a free surface on a network of nodes and edges. It takes arrays, and knows of no site or mesh.

`problem.FlowProblem` states the equations, `nonlinear.solve` gives their `solution.FlowSolution`, and
`sensitivity.TangentLinearModel` multiplies by that solution's Jacobian and its transpose.
`unsaturated.UnsaturatedProblem` adds soils that hold and pass water under suction.
"""
