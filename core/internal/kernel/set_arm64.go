package kernel

func supported() []Set { return []Set{NEON} }
