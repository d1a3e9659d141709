package main

// modelArg is the model that a command works on.
type modelArg struct {
	Model string `arg:"" reads:"model" help:"A model's folder, .tar or graph file (.json, .pdmodel, __model__ or .pir), or hf:OWNER/NAME[@REVISION]."`
}

// jsonFlag belongs to the commands that give a report.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}
