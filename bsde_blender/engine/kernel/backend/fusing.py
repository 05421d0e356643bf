"""A fused multiply-add for processors that have none, with the same bits.

The product of two float32 is exact in float64. Its sum with the third is rounded "to odd": if it is inexact, to the
neighbour whose last bit is set. Rounding that to float32 then equals rounding the exact sum once (Boldo and Melquiond,
"Emulation of FMA and correctly rounded sums", 2008). C libraries do this one lane at a time, and some do it wrongly.
"""

from typing import Any

from llvmlite import binding, ir

from ..layout import LANES

FUSED = f"llvm.fma.v{LANES}f32"
EMULATED = "fused_multiply_add"
SINGLE, DOUBLE, BITS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.DoubleType(), ir.IntType(64)))


def emulation() -> Any:
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(SINGLE, [SINGLE] * 3), EMULATED)
    function.attributes.add("noinline")  # There are thousands of calls.
    builder = ir.IRBuilder(function.append_basic_block())
    first, second, addend = (builder.fpext(argument, DOUBLE) for argument in function.args)
    product = builder.fmul(first, second)
    total = builder.fadd(product, addend)
    # Knuth's two-sum gives what the addition lost. It is NaN if the total is not finite.
    of_addend = builder.fsub(total, product)
    lost = builder.fadd(builder.fsub(product, builder.fsub(total, of_addend)), builder.fsub(addend, of_addend))
    inexact = builder.zext(builder.fcmp_ordered("!=", lost, DOUBLE(0.0)), BITS)
    bits = builder.bitcast(total, BITS)
    overshot = builder.lshr(builder.xor(bits, builder.bitcast(lost, BITS)), BITS(63))
    odd = builder.or_(builder.sub(bits, builder.and_(overshot, inexact)), inexact)
    builder.ret(builder.fptrunc(builder.bitcast(odd, DOUBLE), SINGLE))
    return binding.parse_assembly(str(module))


def emulate(module: Any) -> None:
    """Make the module's fused multiply-adds call the emulation."""
    if any(function.name == FUSED for function in module.functions):
        module.get_function(FUSED).name = EMULATED
        definition = emulation()
        definition.triple, definition.data_layout = module.triple, module.data_layout
        module.link_in(definition)
        module.get_function(EMULATED).linkage = "internal"
