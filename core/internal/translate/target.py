"""Write target.json: the slots and attributes that Paddle 2.6.2 defines for each op."""

import json
from pathlib import Path
from typing import Any

import paddle
from paddle.base import core, framework

HERE = Path(__file__).parent
BOOKKEEPING = {"op_role", "op_role_var", "op_namescope", "op_device", "op_callstack", "with_quant_attr"}


def attribute(proto: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    """Describe an attribute: its type's number, its default, and whether it may name a variable."""
    described: dict[str, Any] = {"type": proto.type}
    default = defaults.get(proto.name)
    if isinstance(default, (bool, int, float, str, list)):
        described["default"] = default
    if proto.support_tensor:
        described["tensor"] = True
    return described


def operator(proto: Any) -> dict[str, Any]:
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
    }


def main() -> None:
    if paddle.__version__ != "2.6.2":
        raise SystemExit(f"found Paddle {paddle.__version__}, want 2.6.2")
    protos = [p for p in framework.get_all_op_protos() if not p.type.endswith("_grad")]
    lines = sorted(f'"{p.type}":{json.dumps(operator(p), separators=(",", ":"))}' for p in protos)
    (HERE / "target.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
