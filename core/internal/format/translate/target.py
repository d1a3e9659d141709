"""Write target.pir: the slots, attributes and dtypes that Paddle 2.6.2 defines for each op, in the text form."""

import json
from pathlib import Path
from typing import Any

import paddle
from paddle.base import core, framework

HERE = Path(__file__).parent
BOOKKEEPING = {"op_role", "op_role_var", "op_namescope", "op_device", "op_callstack", "with_quant_attr"}
# The number of each dtype in a ProgramDesc, by its name in a kernel's key.
DTYPES = {
    "bool": 0,
    "int16_t": 1,
    "int": 2,
    "int64_t": 3,
    "float": 5,
    "double": 6,
    "uint8_t": 20,
    "int8_t": 21,
    "::paddle::platform::complex<float>": 23,
    "::paddle::platform::complex<double>": 24,
}


def literal(value: Any) -> str:
    """Write a default. Every number is a float, whatever the attribute's type."""
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    return json.dumps(value) if isinstance(value, (bool, str)) else repr(float(value))


def attribute(kind: int, may_be_tensor: bool, default: Any) -> str:
    """Describe an attribute: its type's number, whether it may name a variable, and any default."""
    defaults = [literal(default)] if isinstance(default, (bool, int, float, str, list)) else []
    return f"[{','.join([str(int(kind)), literal(may_be_tensor), *defaults])}]"


def operator(proto: Any, kernels: list[str]) -> str:
    """Describe an op. Each slot says whether it is required."""
    defaults = core.get_op_attrs_default_value(proto.type.encode())
    facts = {f"in.{slot.name}": literal(not slot.dispensable) for slot in proto.inputs}
    facts |= {f"out.{slot.name}": literal(not slot.dispensable) for slot in proto.outputs}
    for a in proto.attrs:
        if a.name not in BOOKKEEPING and not a.extra:
            facts[f"attr.{a.name}"] = attribute(a.type, a.support_tensor, defaults.get(a.name))
    extras = core.get_op_extra_attrs(proto.type)
    if "round_type" in extras:  # the one extra attribute that changes an answer
        facts["attr.round_type"] = attribute(0, False, extras["round_type"])
    facts["dtypes"] = str(sum(1 << code for name, code in DTYPES.items() if any(f"[{name}]" in key for key in kernels)))
    listed = ",".join(f'"{key}":{fact}' for key, fact in facts.items())
    return f'"legacy.{proto.type}"() {{{listed}}}\n'


def main() -> None:
    if paddle.__version__ != "2.6.2":
        raise SystemExit(f"found Paddle {paddle.__version__}, want 2.6.2")
    protos = [p for p in framework.get_all_op_protos() if not p.type.endswith("_grad")]
    kernels = core._get_all_register_op_kernels()
    (HERE / "target.pir").write_text("".join(sorted(operator(p, kernels.get(p.type, [])) for p in protos)))


if __name__ == "__main__":
    main()
