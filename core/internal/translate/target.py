"""Write target.json: the slots, attributes and dtypes that Paddle 2.6.2 defines for each op."""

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


def attribute(proto: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    """Describe an attribute: its type's number, its default, and whether it may name a variable."""
    described: dict[str, Any] = {"type": proto.type}
    default = defaults.get(proto.name)
    if isinstance(default, (bool, int, float, str, list)):
        described["default"] = default
    if proto.support_tensor:
        described["tensor"] = True
    return described


def operator(proto: Any, kernels: list[str]) -> dict[str, Any]:
    """Describe an op. Each slot says whether it is required."""
    defaults = core.get_op_attrs_default_value(proto.type.encode())
    attrs = {a.name: attribute(a, defaults) for a in proto.attrs if a.name not in BOOKKEEPING and not a.extra}
    extras = core.get_op_extra_attrs(proto.type)
    if "round_type" in extras:  # the one extra attribute that changes an answer
        attrs["round_type"] = {"type": 0, "default": extras["round_type"]}
    return {
        "in": {slot.name: not slot.dispensable for slot in proto.inputs},
        "out": {slot.name: not slot.dispensable for slot in proto.outputs},
        "attrs": attrs,
        "dtypes": sum(1 << code for name, code in DTYPES.items() if any(f"[{name}]" in key for key in kernels)),
    }


def main() -> None:
    if paddle.__version__ != "2.6.2":
        raise SystemExit(f"found Paddle {paddle.__version__}, want 2.6.2")
    protos = [p for p in framework.get_all_op_protos() if not p.type.endswith("_grad")]
    kernels = core._get_all_register_op_kernels()
    described = {p.type: operator(p, kernels.get(p.type, [])) for p in protos}
    lines = sorted(f'"{name}":{json.dumps(op, separators=(",", ":"))}' for name, op in described.items())
    (HERE / "target.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
