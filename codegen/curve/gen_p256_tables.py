"""P-256's constants, and its generator's table in each shape that curve/kernels.h may choose."""

from codegen.curve.tables import P256, Shape, base_tables, source

SHAPES = [Shape(5, 1), Shape(5, 6, trimmed=True), Shape(6, 3), Shape(6, 11, trimmed=True)]


def generate() -> str:
    return source(P256, "curve/p256.h") + base_tables(SHAPES)
