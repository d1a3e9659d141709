// Package settingsfile names the files in which Paddle's toolkits say what a model does.
package settingsfile

// Names lists them in the order in which they are tried.
var Names = []string{"inference.yml", "infer_cfg.yml", "deploy.yaml"}
