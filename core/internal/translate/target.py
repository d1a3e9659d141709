"""Write target.json: the slots and attributes that Paddle 2.6.2 defines for the legacy ops that pir names.

Run it with paddlepaddle 2.6.2 installed, after declaring an op with a new legacy form.
"""

import json
import re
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
    return {
        "in": {slot.name: not slot.dispensable for slot in proto.inputs},
        "out": {slot.name: not slot.dispensable for slot in proto.outputs},
        "attrs": {a.name: attribute(a, defaults) for a in proto.attrs if a.name not in BOOKKEEPING and not a.extra},
    }


def main() -> None:
    if paddle.__version__ != "2.6.2":
        raise SystemExit(f"found Paddle {paddle.__version__}, want 2.6.2")
    sources = [*HERE.glob("*.go"), *HERE.parent.glob("ops/*/*.go")]
    words = {word for source in sources for word in re.findall(r'["`](\w+)', source.read_text())}
    # Tables build some names from a prefix, as in "c_reduce_" + kind.
    prefixes = tuple(word for word in words if len(word) > 1 and word.endswith("_"))
    suffixes = [word for word in words if word.startswith("_")]
    words |= {word + suffix for word in words for suffix in suffixes}
    protos = [p for p in framework.get_all_op_protos() if p.type in words or p.type.startswith(prefixes)]
    lines = sorted(f'"{p.type}":{json.dumps(operator(p), separators=(",", ":"))}' for p in protos)
    (HERE / "target.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
