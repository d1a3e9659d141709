package files

// SettingsNames lists them in the order in which they are tried.
var SettingsNames = []string{"inference.yml", "infer_cfg.yml", "deploy.yaml"}
