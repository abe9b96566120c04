"""Site to mesh: hexahedra on level planes, or in rings round a tunnel."""
