"""Optimises a lowered entry for one target, and emits its object code."""

import re
from functools import cache
from typing import Any

from llvmlite import binding

from . import BuildError, fusing
from .targets import Target

# What may be left to the linker: our own functions, and those of LLVM that become exact instructions on every target.
# Any other is unknown, or is the C library's, whose results differ between systems.
KNOWN = re.compile(
    r"bsde_\w+|llvm\.(assume|lifetime|experimental\.noalias|prefetch|mem(cpy|move|set)|trap"
    r"|sqrt|fabs|copysign|floor|ceil|trunc|fma\.v\d+f32|is\.fpclass|(min|max)(num|imum)|vector\.reduce"
    r"|abs|[su](min|max|cmp|(add|sub)\.sat)|ct(pop|lz|tz)|fsh[lr])(\..*)?"
)
INLINING_THRESHOLD = 600


@cache
def machine_for(target: Target) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    kind = binding.Target.from_triple(target.triple)
    return kind.create_target_machine(target.cpu, target.features, opt=3, reloc="pic", codemodel="small")


def object_code(bitcode: bytes, symbol: str, target: Target) -> bytes:
    machine, module = machine_for(target), binding.parse_bitcode(bitcode)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    if not target.has_fma:
        fusing.emulate(module)
    if target.system == "windows":
        module.get_function(symbol).storage_class = "dllexport"
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    options.inlining_threshold = INLINING_THRESHOLD
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    outside = [item.name for item in (*module.functions, *module.global_variables) if item.is_declaration]
    if unknown := [name for name in outside if not KNOWN.fullmatch(name)]:
        raise BuildError(_blame(bitcode, unknown))
    code: bytes = machine.emit_object(module)
    return code


def _blame(bitcode: bytes, unknown: list[str]) -> str:
    """Looks at the module as it was before inlining, where each kernel still has its name."""
    use = re.compile("@(" + "|".join(map(re.escape, unknown)) + r")\b")
    functions = binding.parse_bitcode(bitcode).functions
    users = [function.name for function in functions if not function.is_declaration and use.search(str(function))]
    return (
        f"{', '.join(users) or 'A kernel'} needs {', '.join(unknown)}, which the engine's library does not have. "
        "A kernel can print only with BSDE_DEBUG=1. It has no Python objects, and of `math` only floor and ceil."
    )
