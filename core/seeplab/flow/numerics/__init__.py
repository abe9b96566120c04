"""How the equations are solved: the wet set, the linear problem for each, and its multigrid."""
