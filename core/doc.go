// Package core opens Paddle's models, rewrites them and runs them. Three calls run one:
//
//	model, err := core.Load("PP-OCRv5_mobile_det")
//	session, err := core.NewSession(model, core.Options{})
//	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": image})
package core
