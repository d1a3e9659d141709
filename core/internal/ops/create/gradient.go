package create

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
)

var gradFullWithTensor = adjoint.Of(func(r adjoint.Rule) { r.Give("value", r.D("out").Apply("sum").Reshape(r.In("value").Shape())) })
